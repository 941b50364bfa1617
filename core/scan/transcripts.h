#pragma once

#include <functional>

#include "core/context.h"
#include "core/scan/position.h"

// A portable hash costs a server a digest and a sum for each row. Where both sides keep their rows in one order of the
// key, each instead writes out the columns of a range of keys and digests them once, for about half the work. Only the
// ranges whose transcripts differ are summed by bucket, so a wrong guess costs only time.
namespace driftd {

[[nodiscard]] bool may_transcribe(const Plan& plan);

// Moves the position's cursors to the end, unless the tables do not suit: it then empties the position's sums and
// resets its transcription. `scopes` say which rows count on each side.
Steps transcribe(Context& context, const Hashing& hashing, const PerSide<Scope>& scopes, ScanPosition& position,
                 const std::function<Steps()>& between_slices);

}  // namespace driftd
