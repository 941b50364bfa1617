#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "core/context.h"

namespace driftd {

// Keeps a run of empty pages from growing a stride without limit.
inline constexpr std::int64_t kMaxStrideGrowth = 32;

[[nodiscard]] inline bool is_sliced(const Extent& extent) { return extent.positions > 2 * extent.first_slice; }

// How far one side of a walk has come.
struct Cursor {
  std::int64_t next = 0;
  std::int64_t stride = 0;  // Adapts, so that a slice takes about CheckOptions::chunk_duration.
  bool done = false;
  std::string generation;
};

// Whether reading a region of fragile extents costs less than a scan.
[[nodiscard]] bool has_few_slices(const Context& context, const Region& region);

// The stride that makes a read take about `goal`, given how long the last one took. It grows at most by `growth`.
[[nodiscard]] std::int64_t adapted_stride(std::int64_t stride, Duration took, Duration goal, double growth);

// Covers a scope on both sides in reads of bounded duration.
struct Walk {
  // Called from several threads at once.
  using Visit = std::function<void(std::size_t side, const Read& read)>;

  const Hashing& hashing;
  const Scope& scope;
  Progress::Stage stage = Progress::Stage::checksum;
  Visit visit;
  std::function<Steps()> between_slices;  // Optional. Only an unattended check calls it.
  PerSide<bool> sides{true, true};
  std::function<void(std::size_t side)> on_covered;  // Optional. Called once all visits of a side have returned.
};

// Goes on from the cursors, passing over a side that is done. After a failure, an unattended check's cursors stand
// just past the last visit that returned. Throws Conflict when a table was rewritten meanwhile.
Steps walk(Context& context, const Walk& what, PerSide<Cursor>& cursors);
Steps walk(Context& context, const Walk& what);

}  // namespace driftd
