#pragma once

#include <algorithm>

#include "core/result.h"

// The parts of a result that only `show_values` may reveal.
namespace driftd {

[[nodiscard]] inline bool has_values(const CheckResult& result) {
  const auto reveals = [](const ColumnStatistics& side) { return side.min || side.max || side.mean; };
  return !result.explanation.rows.empty() || std::ranges::any_of(result.statistics, [&](const StatisticsDiff& column) {
    return reveals(column.source) || reveals(column.target);
  });
}

[[nodiscard]] inline CheckResult without_values(CheckResult result) {
  result.explanation.columns.clear();
  result.explanation.rows.clear();
  for (StatisticsDiff& column : result.statistics) {
    for (ColumnStatistics* side : {&column.source, &column.target}) *side = {side->rows, side->nulls, side->distinct};
  }
  return result;
}

}  // namespace driftd
