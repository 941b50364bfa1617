#pragma once

#include "core/table_reader.h"

// Reads that give the same answer whether the engine hashes itself or its rows are hashed here.
namespace driftd {

// Delivers the rows of the scope, and no others.
void read_rows(TableReader& reader, const Read& read, Projection projection, const RowSink& sink);

// Delivers the hashes of each row of the scope, which must have no `fresh`.
using HashSink = std::function<void(const RowHashes& hashes)>;
void read_hashes(TableReader& reader, const Read& read, const HashSink& sink);

struct HashedRow {
  RowHashes hashes;
  std::int64_t bucket = 0;
  std::int64_t position = 0;            // If it was asked for.
  std::optional<std::int64_t> integer;  // The first key column, if it holds one.
};

// For a plan that does not hash itself. It is shown each row that is summed.
struct RowWatcher {
  std::function<void(std::span<const HashedRow>)> take;
  bool wants_positions = false;  // Only for an extent that tells them.
};

[[nodiscard]] Sums read_checksums(TableReader& reader, const Read& read, const Buckets& buckets,
                                  const RowWatcher& watcher = {});

// Sets `key` to the packed canonical key of a row.
void pack_key(const SidePlan& plan, const Row& row, Key& key);

// A longer text is held as its digest, so that memory does not depend on the size of values.
inline constexpr std::size_t kLongestCell = 64;
[[nodiscard]] std::string digested(std::string_view text);

// The watermarks that may stand for an instant of the range.
[[nodiscard]] TimeRange on_watermark_clock(const SidePlan& plan, const TimeRange& range);
[[nodiscard]] bool has_watermark_in(const SidePlan& plan, const Row& row, const TimeRange& range);

}  // namespace driftd
