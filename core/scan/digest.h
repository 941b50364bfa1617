#pragma once

#include "core/context.h"

namespace driftd {

// What to read for checksums. Columns that both sides store alike are equal when their bits are, so readers that can
// hash those bits deliver one digest in place of them all.
[[nodiscard]] PerSide<SidePlan> plans_for_checksums(const Context& context, const Hashing& hashing);

}  // namespace driftd
