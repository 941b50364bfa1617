#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "core/context.h"
#include "core/scan/position.h"
#include "core/scan/repeats.h"
#include "core/scan/runs.h"

namespace driftd {

// What the first pass of a sweep learns besides its sums: which keys repeat, and where the differences lie.
class RowNotes {
 public:
  explicit RowNotes(const Context& context) : context_(context) {}

  // Call only before the pass's first read. Without it, the repeated keys are asked of an engine.
  void start(const Buckets& buckets, bool shares_source);
  // As read_checksums. Safe to call from several threads.
  [[nodiscard]] Sums checksums(std::size_t side, const Read& read, const Buckets& buckets);
  // The same for rows that both sides hold. Only if it keeps runs.
  [[nodiscard]] Sums shared_checksums(std::size_t side, const Read& read, const Buckets& buckets);
  [[nodiscard]] bool keeps_runs() const { return runs_.has_value(); }
  // For a pass whose checksums() do not cover the tables.
  void limit_runs_to(const Region& region) { covered_ = region; }

  // Call these once, in this order, after the pass.
  // Equal sums can hide a key that both sides repeat, so the rows of these buckets must be read.
  [[nodiscard]] std::vector<std::int64_t> buckets_with_repeated_keys(const ScanPosition& pass, const Hashing& hashing);
  // Nothing when they are unknown, or no cheaper to read than the table.
  [[nodiscard]] std::optional<Whereabouts> differing_runs(const ScanPosition& pass);

 private:
  [[nodiscard]] bool may_hide_repeated_keys() const;

  const Context& context_;
  PerSide<std::optional<RepeatFinder>> repeats_;
  std::size_t watched_side_ = kTarget;  // Its keys are searched for repeats. The other's are only if runs differ.
  std::mutex mutex_;
  std::optional<PerSide<std::vector<Run>>> runs_;
  Region covered_{{{Slice{}}, {Slice{}}}};
};

}  // namespace driftd
