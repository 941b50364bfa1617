#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "config/config.h"
#include "config/value.h"

namespace driftd::config {

// One comparison for each item of the lists and each of its targets. `connections` holds the names that they may use.
[[nodiscard]] std::vector<ComparisonConfig> read_comparisons(std::span<const Value> lists,
                                                             const std::optional<Value>& defaults,
                                                             std::span<const std::string_view> connections);

}  // namespace driftd::config
