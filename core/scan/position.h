#pragma once

#include <cstdint>
#include <optional>
#include <span>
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

// How far two tables have been compared by their transcripts. See transcripts.h.
struct Transcription {
  // Whether `differing` is whole, and so little that later passes should read only that.
  [[nodiscard]] bool is_worth_seeking() const;

  std::optional<std::string> next;   // The least key that is not yet covered. Unset at the start.
  std::string order;                 // See KeyBatches.
  std::uint32_t rounds_to_skip = 0;  // They go straight to summing by bucket.
  std::vector<KeyRange> differing;
  std::uint64_t differing_rows = 0;
};

// Rows that are known to be equal without having been summed by bucket.
struct EqualRows {
  std::optional<std::int64_t> near_key;
  std::uint64_t rows = 0;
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
  PerSide<Sums> sums;             // Of EqualRows they hold only the count, in buckets that are a guess.
  bool hashed_only_here = false;  // See Hashing.
  std::optional<Alignment> alignment;
  std::optional<Transcription> transcription;

  [[nodiscard]] std::uint64_t source_rows() const { return rows_in(sums[kSource]); }
  // Later passes size their reads by the counts. A range takes the rows near it, and hashes spread evenly, with the
  // remainder starting at `turn`.
  void count(std::span<const EqualRows> equal, std::uint64_t turn);
};

}  // namespace driftd
