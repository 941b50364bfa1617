#pragma once

#include <filesystem>

#include "config/config.h"
#include "daemon/report/exit_code.h"
#include "daemon/report/format.h"

namespace driftd {

struct RunArguments {
  Format format = Format::text;
  bool show_values = false;            // In the report alone: the history follows the configuration.
  std::filesystem::path metrics_file;  // Empty: none.
};

// `driftd run`. Throws Error when it cannot write the report or the metrics file.
[[nodiscard]] ExitCode run_comparisons(const Config& config, const RunArguments& arguments);

}  // namespace driftd
