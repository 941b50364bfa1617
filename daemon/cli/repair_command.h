#pragma once

#include "config/config.h"
#include "daemon/report/exit_code.h"

namespace driftd {

struct RepairArguments {
  bool show_keys = false;  // Overrides `show_keys: false`.
};

// `driftd repair`. Prints a whole script or nothing. ExitCode::drift means that the script leaves some.
[[nodiscard]] ExitCode print_repair(Config config, const RepairArguments& arguments);

}  // namespace driftd
