#pragma once

#include "core/table_reader.h"

// Reads that give the same answer whether the engine hashes itself or its rows are hashed here.
namespace driftd {

// Delivers the rows of the scope, and no others.
void read_rows(TableReader& reader, const Read& read, Projection projection, const RowSink& sink);

[[nodiscard]] Sums read_checksums(TableReader& reader, const Read& read, const Buckets& buckets);

// Sets `key` to the packed canonical key of a row.
void pack_key(const SidePlan& plan, const Row& row, Key& key);

// A longer text is held as its digest, so that memory does not depend on the size of values.
inline constexpr std::size_t kLongestCell = 64;
[[nodiscard]] std::string digested(std::string_view text);

// The watermarks that may stand for an instant of the range.
[[nodiscard]] TimeRange on_watermark_clock(const SidePlan& plan, const TimeRange& range);
[[nodiscard]] bool has_watermark_in(const SidePlan& plan, const Row& row, const TimeRange& range);

}  // namespace driftd
