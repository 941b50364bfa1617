#pragma once

#include <cstddef>
#include <string>

#include "config/location.h"
#include "daemon/report/exit_code.h"
#include "daemon/report/format.h"

namespace driftd {

struct ShowArguments {
  std::size_t rows = 10;
  bool statistics = true;
  std::string where;
  Format format = Format::text;  // Text, JSON or Markdown.
};

// Prints a table's columns, their statistics and its first rows. Throws Error.
[[nodiscard]] ExitCode show_table(const Location& location, const ShowArguments& arguments);

}  // namespace driftd
