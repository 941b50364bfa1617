#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/clock.h"
#include "core/result.h"
#include "daemon/status/board.h"

// The status pages, as whole documents. Their links are relative, so they work under a proxy's prefix.
namespace driftd::pages {

inline constexpr std::size_t kChartedRuns = 90;

// At /. The worst come first.
[[nodiscard]] std::string fleet_page(std::vector<StatusBoard::Snapshot> comparisons, Instant now);

// At /comparisons/NAME. It fetches its history card from the next page, and so never waits for the store.
[[nodiscard]] std::string comparison_page(const ComparisonStatus& status, Instant now);

// At /comparisons/NAME/history. `runs` are newest first.
[[nodiscard]] std::string history_page(const std::string& name, const std::vector<CheckResult>& runs, Instant now);
[[nodiscard]] std::string no_history_page(const std::string& name, std::string_view cause, Instant now);

}  // namespace driftd::pages
