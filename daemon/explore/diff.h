#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "config/location.h"
#include "daemon/report/exit_code.h"
#include "daemon/report/format.h"

namespace driftd {

struct DiffArguments {
  std::vector<std::string> key;
  std::vector<std::string> columns;
  std::vector<std::string> exclude;
  std::vector<std::string> map;                 // SOURCE=TARGET
  std::vector<std::string> source_expressions;  // COLUMN=SQL
  std::vector<std::string> target_expressions;
  std::string where;
  SampleSpec sample;  // No rows: all of them.
  bool statistics = false;
  std::optional<std::size_t> limit;
  std::string wait;  // A duration.
  Format format = Format::text;
};

// `driftd diff`. Throws Error.
[[nodiscard]] ExitCode diff_tables(Location source, Location target, const DiffArguments& arguments);

}  // namespace driftd
