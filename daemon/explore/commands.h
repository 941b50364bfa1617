#pragma once

#include "daemon/report/exit_code.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace driftd {

// Adds diff, show, query, validate and init. The one that runs sets `code`, which must outlive `app`.
void add_explore_commands(CLI::App& app, ExitCode& code);

}  // namespace driftd
