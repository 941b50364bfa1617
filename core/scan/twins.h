#pragma once

#include <cstdint>
#include <optional>

#include "core/context.h"

namespace driftd {

// The blocks that two tables store byte for byte alike, as a copied file does, or one written again with few changes.
struct TwinBlocks {
  Region shares;  // Each pair once, on one side or the other.
  Region rest;
};

// Nothing when there are too few to matter, or the sides would read the same bytes as different rows.
[[nodiscard]] std::optional<TwinBlocks> find_twin_blocks(const Context& context, std::uint64_t seed);

}  // namespace driftd
