#pragma once

#include <string>
#include <string_view>

#include "core/clock.h"
#include "daemon/status/board.h"

namespace driftd::pages {

// `root` leads from the page to the fleet's, as in "../".
[[nodiscard]] std::string frame(std::string_view root, std::string_view title, std::string_view markup, Instant now);

// The verdict, and whether it is stale or paused. A stale one is never green.
[[nodiscard]] std::string badges(const ComparisonStatus& status, Instant now);

[[nodiscard]] std::string last_run(const ComparisonStatus& status);
[[nodiscard]] std::string next_run(const ComparisonStatus& status, Instant now);

}  // namespace driftd::pages
