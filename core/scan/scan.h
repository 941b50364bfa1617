#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/context.h"
#include "core/scan/position.h"
#include "core/scan/row_join.h"

namespace driftd {

struct Mismatch;
class RowNotes;
class SharedPass;
struct TwinBlocks;

struct ScanFigures {
  Mode mode = Mode::full;
  std::uint64_t rows_checked = 0;
  std::uint64_t rows_compared = 0;
  std::uint64_t rows_in_flight = 0;
  std::uint64_t segments = 0;
  std::uint64_t candidates = 0;
};

// Finds the keys that differ: checksums both sides, narrows to the buckets that disagree, and compares their rows.
class Scan {
 public:
  struct Options {
    std::optional<TimeRange> watermarks;  // Unset: a sweep of every row.
    std::uint64_t salt = 0;               // See RowJoin.
    // For each differing key that is not fresh. The rows were not read at one moment, so it only names a suspect.
    RowJoin::Visit on_difference;
    RowJoin::Visit on_compared;  // Optional. For each key that is not fresh, after `on_difference`.
    // For a sample of the fresh keys, under `serve`, so that a row that stays fresh cannot hide for ever.
    std::function<void(const Key&)> on_fresh;
    // For a sample of the keys that were written during a sweep. Returns false when it will not look at that one.
    std::function<bool(const Key&)> on_written;
    std::function<Steps()> between_slices;  // See Walk.
  };

  Scan(Context& context, Options options) : context_(context), options_(std::move(options)) {}

  // Starts afresh when `position` is empty, and sets it as soon as there is something to keep.
  Steps run(std::optional<ScanPosition>& position);
  [[nodiscard]] const ScanFigures& figures() const { return figures_; }

 private:
  Steps first_pass(std::optional<ScanPosition>& position, RowNotes& notes);
  Steps checksum_around(const TwinBlocks& twins, ScanPosition& pass, RowNotes& notes);
  Steps begin(std::optional<ScanPosition>& position);
  Steps begin_afresh(ScanPosition& start, std::vector<Key>& watched);
  [[nodiscard]] std::string write_mark(std::size_t side) const;
  [[nodiscard]] Buckets choose_buckets() const;
  [[nodiscard]] PerSide<Scope> checksum_scopes(const ScanPosition& position) const;
  // Only the first pass has `notes`.
  Steps checksum(const ScanPosition& position, RowNotes* notes, const Buckets& buckets, PerSide<Cursor>& cursors,
                 PerSide<Sums>& sums, PerSide<bool> sides = {true, true});
  Steps narrow_and_compare(const ScanPosition& first, Mismatch& mismatch, bool has_repeated_keys);
  Steps compare(std::uint64_t expected_rows);
  Steps find_written_rows(const PerSide<std::string>& marks);

  Context& context_;
  Options options_;
  std::shared_ptr<SharedPass> shared_;  // During a first pass that siblings have a part in.
  Hashing hashing_;
  Scope scope_;
  ScanFigures figures_;
};

}  // namespace driftd
