#pragma once

#include <algorithm>

#include "core/result.h"

// The parts of a result that only `show_values` may reveal.
namespace driftd {

// A gap's range is of keys, or of another column's times.
[[nodiscard]] inline bool has_range_of_values(const Explanation& explanation, const Cause& cause) {
  return !cause.range.empty() && (explanation.key_columns.empty() || cause.column != explanation.key_columns.front());
}

[[nodiscard]] inline bool has_values(const CheckResult& result) {
  for (const Cause& cause : result.explanation.causes) {
    if (has_range_of_values(result.explanation, cause)) return true;
  }
  const auto reveals = [](const ColumnStatistics& side) { return side.min || side.max || side.mean; };
  return !result.explanation.rows.empty() || std::ranges::any_of(result.statistics, [&](const StatisticsDiff& column) {
    return reveals(column.source) || reveals(column.target);
  });
}

[[nodiscard]] inline CheckResult without_values(CheckResult result) {
  result.explanation.columns.clear();
  result.explanation.rows.clear();
  for (Cause& cause : result.explanation.causes) {
    if (has_range_of_values(result.explanation, cause)) cause.range.clear();
  }
  for (StatisticsDiff& column : result.statistics) {
    for (ColumnStatistics* side : {&column.source, &column.target}) *side = {side->rows, side->nulls, side->distinct};
  }
  return result;
}

}  // namespace driftd
