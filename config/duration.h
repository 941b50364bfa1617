#pragma once

#include <optional>
#include <string_view>

#include "core/clock.h"

namespace driftd {

// Seconds, or a number with ms, s, m, h or d. Nothing when malformed, negative or longer than a century.
[[nodiscard]] std::optional<Duration> parse_duration(std::string_view text);

}  // namespace driftd
