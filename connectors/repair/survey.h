#pragma once

#include <vector>

#include "connectors/repair/edit.h"
#include "core/confirm/ledger.h"

namespace driftd::repair {

struct Survey {
  std::vector<Edit> edits;   // Their constants are named, but still empty.
  std::size_t settled = 0;   // Keys that have become equal.
  std::size_t expected = 0;  // Keys that differ only in `expected_changes`.
  std::size_t moved = 0;     // Keys that were written since their drift was confirmed, and may be in flight.
};

// Reads the keys afresh on both sides, and decides what mends each. Refuses where that is in doubt.
[[nodiscard]] Survey survey(Job& job, const Ledger& ledger, const std::vector<Key>& keys);

}  // namespace driftd::repair
