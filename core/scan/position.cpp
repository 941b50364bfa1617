#include "core/scan/position.h"

#include <algorithm>

namespace driftd {

bool Transcription::is_worth_seeking() const {
  constexpr std::size_t kMostRanges = 256;
  constexpr std::uint64_t kMostRows = 250'000;  // One statement reads them all.
  return differing.size() <= kMostRanges && differing_rows <= kMostRows;
}

void ScanPosition::count(std::span<const EqualRows> equal, std::uint64_t turn) {
  const auto add = [&](std::int64_t bucket, std::uint64_t rows) {
    for (Sums& all : sums) all[bucket].rows += rows;
  };
  std::uint64_t spread = 0;
  for (const auto& [near_key, rows] : equal) {
    if (buckets.by == Buckets::By::hash) {
      spread += rows;
    } else if (rows > 0) {
      const std::int64_t some_range = sums[kSource].empty() ? 0 : sums[kSource].begin()->first;
      add(near_key ? buckets.of(*near_key, 0) : some_range, rows);
    }
  }
  for (std::uint64_t index = 0; index < std::min(spread, buckets.mask() + 1); ++index)
    add(buckets.of({}, turn + index), (spread + buckets.mask() - index) / (buckets.mask() + 1));
}

}  // namespace driftd
