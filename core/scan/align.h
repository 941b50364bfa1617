#pragma once

#include <functional>

#include "core/context.h"
#include "core/scan/position.h"

// A copy often stores its rows in the order of its source. A few keys, found on both sides, then cut the tables into
// stretches that should hold the same rows. A server sums a stretch for a third less than it takes to group by bucket,
// and a stretch that differs can be read again without a scan. Equal sums show equal rows whatever the order, so a
// wrong guess costs only time.
namespace driftd {

[[nodiscard]] bool can_align(const Context& context);

// Goes on with `position.alignment` until it is done, or resets it when the first stretches show different orders.
// `scopes` say which rows count on each side.
Steps align(Context& context, const Hashing& hashing, const PerSide<Scope>& scopes, ScanPosition& position,
            const std::function<Steps()>& between_slices);

}  // namespace driftd
