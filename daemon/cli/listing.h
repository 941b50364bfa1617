#pragma once

#include <string>
#include <vector>

#include "core/clock.h"

// The tables of `history` and `ack`.
namespace driftd {

using Cells = std::vector<std::string>;

// In UTC, to the second.
[[nodiscard]] std::string time_cell(Instant time);

// Indented lines, the first of which are the headings.
[[nodiscard]] std::string aligned(const std::vector<Cells>& rows);

}  // namespace driftd
