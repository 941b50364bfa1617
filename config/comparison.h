#pragma once

#include <span>
#include <string_view>

#include "config/config.h"
#include "config/section.h"

namespace driftd::config {

// Those that a comparison may refer to.
using ConnectionNames = std::span<const std::string_view>;

// The keys that `defaults` may hold too. A list of targets is left to the caller. Refuses any other key.
[[nodiscard]] ComparisonConfig read_settings(Section& section, ConnectionNames connections);

}  // namespace driftd::config
