#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "config/config.h"
#include "config/value.h"

namespace driftd::config {

// `connections` holds the names that a comparison may refer to.
[[nodiscard]] std::vector<ComparisonConfig> read_comparisons(const Value& list, const std::optional<Value>& defaults,
                                                             std::span<const std::string_view> connections);

}  // namespace driftd::config
