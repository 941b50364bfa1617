#pragma once

#include <functional>

#include "config/config.h"

namespace driftd {

// Called at the start and on each SIGHUP. Throws Error.
using ConfigSource = std::function<Config()>;

// `driftd serve`: returns after SIGTERM or SIGINT. Throws Error when it cannot start.
void serve(const ConfigSource& load);

}  // namespace driftd
