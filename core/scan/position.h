#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/scan/walk.h"

namespace driftd {

// How two tables are faring while they are summed in stretches. See align.h.
struct Alignment {
  Region differing;  // It stops growing once its slices are too many to be of use.
  PerSide<Sum> differing_sums;
  std::uint64_t recent = 0;  // Stretches, and those of them that differed.
  std::uint64_t recently_differing = 0;
};

// The first pass of a scan, which can be saved between steps and taken up again.
struct ScanPosition {
  std::uint64_t seed = 0;
  Instant began;
  Instant source_began;  // By the source's clock.
  Buckets buckets;
  std::optional<TimeRange> fresh;
  PerSide<std::vector<std::uint64_t>> in_flight;  // The sorted hashes of the keys that are fresh on that side.
  PerSide<std::string> write_marks;
  PerSide<Cursor> cursors;
  PerSide<Sums> sums;             // Of equal stretches they hold only the count, in buckets that are a guess.
  bool hashed_only_here = false;  // See Hashing.
  std::optional<Alignment> alignment;

  [[nodiscard]] std::uint64_t source_rows() const {
    std::uint64_t rows = 0;
    for (const auto& entry : sums[kSource]) rows += entry.second.rows;
    return rows;
  }
};

}  // namespace driftd
