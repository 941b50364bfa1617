#pragma once

#include <cstddef>

namespace driftd {

struct ProcessUsage {
  double cpu_seconds = 0;
  std::size_t resident_bytes = 0;
  std::size_t open_descriptors = 0;
};

// What this process uses now. A figure that /proc does not give is zero.
[[nodiscard]] ProcessUsage process_usage();

}  // namespace driftd
