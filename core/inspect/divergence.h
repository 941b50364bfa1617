#pragma once

#include <cstdint>
#include <optional>

#include "core/inspect/aggregates.h"

namespace driftd {

// All that is known of one column's values on one side.
struct Distribution {
  Summary summary;
  Spread spread;
  std::uint64_t frequent_from = 0;
};

// Kullback-Leibler, in nats, over classes that both sides share: NULL, up to twenty runs of bins with about equal
// numbers of rows or the values that are frequent on either side, and the rest. Nothing when a side has no rows.
[[nodiscard]] std::optional<double> divergence_of(const Distribution& source, const Distribution& target);

}  // namespace driftd
