#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/scan/walk.h"

namespace driftd {

// How far two tables were found to hold equal rows in the same order. See align.h.
struct Alignment {
  PerSide<Cursor> cursors;
  Region rest;  // What lies before the cursors and may differ. Once they are done, all that may.
  std::uint64_t equal_rows = 0;
  std::uint64_t equal_stretches = 0;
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
  PerSide<Sums> sums;
  bool hashed_only_here = false;       // See Hashing.
  std::optional<Alignment> alignment;  // The sums then cover only its rest.

  [[nodiscard]] std::uint64_t source_rows() const {
    std::uint64_t rows = alignment ? alignment->equal_rows : 0;
    for (const auto& entry : sums[kSource]) rows += entry.second.rows;
    return rows;
  }
};

}  // namespace driftd
