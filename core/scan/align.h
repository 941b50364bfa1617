#pragma once

#include <functional>
#include <optional>

#include "core/context.h"
#include "core/scan/position.h"

// A copy often stores its rows in the order of its source. A few keys, found on both sides, then cut the tables into
// stretches that should hold the same rows. A server sums a stretch for a third less than it takes to group by bucket,
// so only the stretches that differ are grouped. Equal sums show equal rows whatever the order, so a wrong guess costs
// only time.
namespace driftd {

[[nodiscard]] bool can_align(const Context& context);

// Moves the position's cursors to the end, or else as far as it pays, and then resets its alignment. `scopes` say which
// rows count on each side.
Steps align(Context& context, const Hashing& hashing, const PerSide<Scope>& scopes, ScanPosition& position,
            const std::function<Steps()>& between_slices);

// The stretches that differed, if they are few and still hold the same rows. A row that is written may leave its own.
[[nodiscard]] std::optional<Whereabouts> differing_stretches(const Context& context, const Hashing& hashing,
                                                             const PerSide<Scope>& scopes,
                                                             const ScanPosition& position);

}  // namespace driftd
