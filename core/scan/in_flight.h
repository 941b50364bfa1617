#pragma once

#include <cstdint>
#include <vector>

#include "core/context.h"

namespace driftd {

// The keys that are fresh on either side.
struct InFlight {
  // Empty when there are too many: they are then read by value, and passed over there.
  std::vector<std::uint64_t> key_hashes;
  // A random few for an unattended check to watch, so that a row that stays fresh cannot hide for ever.
  std::vector<Key> watched;
};

Steps find_in_flight(Context& context, const Hashing& hashing, InFlight& found);

}  // namespace driftd
