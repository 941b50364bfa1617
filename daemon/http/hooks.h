#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/clock.h"
#include "core/history_store.h"
#include "core/result.h"

namespace driftd {

// What the routes ask of the daemon. All are required, and are called from the server's threads. Only `runs` may block.
// A name was on the board a moment ago, but a reload may have removed it since.
struct HttpHooks {
  std::function<bool()> is_alive;  // The scheduler makes progress.
  std::function<bool()> is_ready;  // Start-up has finished, and shutdown has not begun.
  std::function<std::string()> metrics;
  std::function<void(const std::string& name)> run_now;  // Not called for a paused comparison.
  // Unset resumes. The board should show the change by the time that it returns.
  std::function<void(const std::string& name, std::optional<Instant> until)> pause;
  std::function<std::vector<CheckResult>(const HistoryQuery&, const std::stop_token&)> runs;  // May throw Error.
};

}  // namespace driftd
