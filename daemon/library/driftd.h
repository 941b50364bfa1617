#pragma once

#include <stop_token>
#include <vector>

#include "config/loader.h"
#include "core/result.h"
#include "core/result_json.h"

// The engine, for other programs.
namespace driftd {

// Checks each comparison once, in order, and waits out rechecks and fences on the calling thread. It installs no signal
// handler, logs nothing, and uses no history, so no acks either. A stop takes the place of `timeout`.
// The program should ignore SIGPIPE.
// A failed or stopped check is a result in State::error. Throws Error only when it cannot begin.
[[nodiscard]] std::vector<CheckResult> check_all(const Config& config, const std::stop_token& stop = {});

}  // namespace driftd
