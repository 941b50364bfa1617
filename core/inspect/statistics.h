#pragma once

#include <stop_token>
#include <vector>

#include "core/context.h"

namespace driftd {

// Of every paired column, in two rounds of scans: the first finds the ranges from which the second takes its bins.
Steps compare_statistics(Context& context, std::vector<StatisticsDiff>& found);

// Of each of the plan's columns, with values. Throws Error.
[[nodiscard]] std::vector<ColumnStatistics> statistics_of(TableReader& reader, const SidePlan& plan,
                                                          const std::stop_token& stop);

}  // namespace driftd
