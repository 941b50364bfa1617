#pragma once

#include <cstdint>

namespace driftd {

enum class WriteOutcome : std::uint8_t {
  ok,       // Counts results stored.
  error,    // Counts failed attempts, which are tried again.
  dropped,  // Counts results lost because the buffer was full.
  refused,  // Counts results of comparisons that were another daemon's.
};

}  // namespace driftd
