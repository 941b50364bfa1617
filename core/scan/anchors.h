#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/context.h"

namespace driftd {

// A row that both sides have.
struct Anchor {
  PerSide<std::int64_t> positions{};
  std::int64_t first_key = 0;  // Where that is an integer.
};

// Looks for the first row of each of the source's `probes` in the target's `window`, and gives those that keep their
// order there. None when half or more do not. Both readers must have a SliceReader for the plan.
[[nodiscard]] std::vector<Anchor> find_anchors(const Context& context, std::span<const Slice> probes,
                                               const Slice& window);

}  // namespace driftd
