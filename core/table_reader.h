#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "core/confirm/fence.h"
#include "core/plan/plan.h"
#include "core/scan/row_hash.h"
#include "core/scan/scope.h"

namespace driftd {

class Aggregates;

// Valid during the call that delivers it.
struct Row {
  std::span<const Value> values;  // In the plan's order.
  Value watermark;
  Value version;  // Changes whenever the row is written. NULL where the engine has none.
};

using RowSink = std::function<void(const Row&)>;

enum class Projection : std::uint8_t {
  key,         // The key and the watermark.
  values,      // All planned columns, and the watermark if the scope tests it.
  everything,  // All planned columns, the watermark and the version.
  hashes,      // The key's hash and the row's, as integers. Only for a plan that hashes itself.
};

// Which rows to read. Those that a delete mark hides are never read.
struct Read {
  const SidePlan& plan;
  const Hashing& hashing;
  const Scope& scope;
  std::optional<Slice> slice;
  std::stop_token stop;
  // Optional. A reader may ask it about a row of which only the key and the watermark are set, to skip the rest.
  std::function<bool(const Row&)> wanted;
  // A Row may then hold the values of several rows, one after another. Only for rows without watermark and version.
  bool in_batches = false;
};

// Rows that are stored together, and can be hashed without being decoded. Two blocks hold the same rows when their
// outlines and their prints agree.
struct Block {
  Slice positions;  // It has an end, and is not empty.
  std::string outline;
  std::function<std::uint64_t(std::uint64_t seed, const std::stop_token& stop)> print;
};

// Reads many small slices of a server's table in one statement. The Read itself has no slice.
class SliceReader {
 public:
  virtual ~SliceReader() = default;

  // Delivers Projection::values of the first row of each slice that has one.
  virtual void first_rows(const Read& read, std::span<const Slice> slices, const RowSink& sink) = 0;
  // One for each slice.
  [[nodiscard]] virtual std::vector<Sum> slice_sums(const Read& read, std::span<const Slice> slices) = 0;
  // Of all the slices together.
  [[nodiscard]] virtual Sums bucket_sums(const Read& read, std::span<const Slice> slices, const Buckets& buckets) = 0;
};

// The rows of a range of keys, written out in order. Two with the same digest hold the same rows.
struct Transcript {
  std::uint64_t rows = 0;
  std::string digest;  // Empty when the server could not make it.

  bool operator==(const Transcript&) const = default;
};

// Reads a server's table along the first key column, in whose order it is stored.
class KeyOrderReader {
 public:
  virtual ~KeyOrderReader() = default;

  // These two count every stored row. About so many rows in so many ranges, each of which starts where the last one
  // ends, or all that are left. None when too many rows share one key.
  [[nodiscard]] virtual std::vector<KeyRange> ranges_at(const SidePlan& plan, const std::optional<std::string>& from,
                                                        std::uint64_t rows, std::uint64_t ranges,
                                                        const std::stop_token& stop) = 0;
  [[nodiscard]] virtual bool holds_more(const SidePlan& plan, const KeyRange& range, std::uint64_t rows,
                                        const std::stop_token& stop) = 0;
  // One for each range. The scope may only leave out fresh rows.
  [[nodiscard]] virtual std::vector<Transcript> transcripts(const Read& read, std::span<const KeyRange> ranges) = 0;
};

// One table. Every call is one short read, may be made from several threads at once, and throws Error on a failure
// or a stop: a call that returns has covered all that was asked.
class TableReader {
 public:
  virtual ~TableReader() = default;

  [[nodiscard]] virtual const TableInfo& info() const = 0;
  // Whether the server gives the same hashes as RowHasher.
  [[nodiscard]] virtual bool computes(HashScheme scheme, const std::stop_token& stop) = 0;

  // Only for a plan that hashes itself, and a scope without keys or a watermark of text.
  [[nodiscard]] virtual Sums checksums(const Read& read, const Buckets& buckets) = 0;
  // May deliver more rows than the scope holds, except that a plan that hashes itself applies `hashes` and
  // `excluded` exactly. Only the reader applies `written_since`.
  virtual void rows(const Read& read, Projection projection, const RowSink& sink) = 0;
  // Delivers once each key that the engine holds more than once.
  virtual void repeated_keys(const SidePlan& plan, const std::stop_token& stop, const RowSink& sink) = 0;
  // The least and greatest integer in the first key column.
  [[nodiscard]] virtual std::optional<std::pair<std::int64_t, std::int64_t>> key_bounds(
      const SidePlan& plan, const std::stop_token& stop) = 0;
  // The extent's generation now.
  [[nodiscard]] virtual std::string generation(const std::stop_token& stop) = 0;

  // Changes when any row may have been written. Empty for an engine in which a written row keeps its position.
  [[nodiscard]] virtual std::string write_mark(const std::stop_token& stop) = 0;

  // Whether every read since the table was opened must have given the same rows. False when it cannot tell.
  [[nodiscard]] virtual bool is_unchanged(const std::stop_token& /*stop*/) { return false; }
  // An integer column that hashes the stored bits of these. Only DuckDB has one, so any two readers agree on it.
  [[nodiscard]] virtual std::optional<Column> digest_of(std::span<const Column> /*columns*/,
                                                        std::uint64_t /*seed*/) const {
    return std::nullopt;
  }
  // In the order of their positions. There need not be one for every row.
  [[nodiscard]] virtual std::vector<Block> blocks(const std::stop_token& /*stop*/) { return {}; }

  // Lasts as long as the reader. Null unless it suits the plan, the extent tells positions, and an index finds keys.
  [[nodiscard]] virtual SliceReader* slice_reader(const SidePlan& /*plan*/) { return nullptr; }
  // Lasts as long as the reader. Null unless it suits the plan, and the server gives the right transcripts.
  [[nodiscard]] virtual KeyOrderReader* key_order_reader(const SidePlan& /*plan*/, const std::stop_token& /*stop*/) {
    return nullptr;
  }
  // Lasts as long as the reader. Null when the table can only be read row by row.
  [[nodiscard]] virtual Aggregates* aggregates() { return nullptr; }

  // When the connection's load budget next allows a query, and when it next allows a sweep. `now` if it does.
  [[nodiscard]] virtual Instant ready_at(Instant now) = 0;
  [[nodiscard]] virtual Instant sweep_allowed_at(Instant now) const = 0;
};

struct TablePair {
  PerSide<std::unique_ptr<TableReader>> readers;
  Fencing fencing;
};

}  // namespace driftd
