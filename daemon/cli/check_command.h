#pragma once

#include "config/config.h"
#include "daemon/report/exit_code.h"

namespace driftd {

// `driftd check`: connects and prints each comparison's plan, or why it has none.
[[nodiscard]] ExitCode print_plans(const Config& config);

}  // namespace driftd
