#include "core/scan/scoped_read.h"

#include <boost/unordered/unordered_flat_set.hpp>
#include <utility>

#include "core/scan/normaliser.h"
#include "core/statement_too_long.h"
#include "core/values/text.h"
#include "core/values/zone.h"

namespace driftd {
namespace {

// The conditions of a scope that the reader may have left unapplied.
class RowFilter {
 public:
  explicit RowFilter(const Read& read) : plan_(read.plan), scope_(read.scope), hasher_(read.plan, read.hashing) {
    if (scope_.ranges) ranges_.insert(scope_.ranges->ids.begin(), scope_.ranges->ids.end());
    if (scope_.keys) keys_.insert(scope_.keys->begin(), scope_.keys->end());
    if (plan_.hashes_itself) return;
    if (scope_.hashes) hashes_.insert(scope_.hashes->ids.begin(), scope_.hashes->ids.end());
    excluded_.insert(scope_.excluded.begin(), scope_.excluded.end());
    tests_hash_ = scope_.hashes || !excluded_.empty();
  }

  [[nodiscard]] bool admits(const Row& row) {
    key_hash_.reset();
    if (!admits_first_key(row.values[0])) return false;
    if (scope_.watermarks && !has_watermark_in(plan_, row, *scope_.watermarks)) return false;
    if (scope_.keys) {
      pack_key(plan_, row, key_);
      if (!keys_.contains(key_)) return false;
    }
    return !tests_hash_ || admits_hash(key_hash(row));
  }

  [[nodiscard]] bool admits_first_key(const Value& value) const {
    return !scope_.ranges || ranges_.contains(scope_.ranges->buckets.of(value, 0));
  }
  [[nodiscard]] bool admits_hash(std::uint64_t hash) const {
    return !tests_hash_ ||
           ((!scope_.hashes || hashes_.contains(scope_.hashes->buckets.of({}, hash))) && !excluded_.contains(hash));
  }

  // These two are for the row last tested.
  [[nodiscard]] std::uint64_t key_hash(const Row& row) {
    if (!key_hash_) key_hash_ = hasher_.key_hash(row.values);
    return *key_hash_;
  }
  [[nodiscard]] std::uint64_t row_hash(const Row& row) {
    return hasher_.row_hash(row.values.first(plan_.columns.size()), key_hash(row));
  }

 private:
  const SidePlan& plan_;
  const Scope& scope_;
  RowHasher hasher_;
  boost::unordered_flat_set<std::int64_t> ranges_;
  boost::unordered_flat_set<std::int64_t> hashes_;
  boost::unordered_flat_set<std::uint64_t> excluded_;
  boost::unordered_flat_set<std::string_view> keys_;
  bool tests_hash_ = false;
  std::optional<std::uint64_t> key_hash_;
  Key key_;
};

void read_normalised(TableReader& reader, const Read& read, Projection projection, const RowSink& sink) {
  Normaliser normalise(read.plan, projection == Projection::values);
  if (normalise.changes_nothing()) {
    reader.rows(read, projection, sink);
    return;
  }
  Read normalised = read;
  if (read.wanted) normalised.wanted = [&](const Row& row) { return read.wanted(normalise(row, read.plan.key_size)); };
  reader.rows(normalised, projection, [&](const Row& row) { sink(normalise(row, row.values.size())); });
}

void read_keys_in_halves(TableReader& reader, const Read& read, Projection projection, const RowSink& sink) {
  const std::span keys(*read.scope.keys);
  for (const auto half : {keys.first(keys.size() / 2), keys.subspan(keys.size() / 2)}) {
    Scope scope = read.scope;
    scope.keys.emplace(half.begin(), half.end());
    read_rows(reader, {read.plan, read.hashing, scope, read.slice, read.stop}, projection, sink);
  }
}

bool is_hashed_there(const Read& read) {
  const auto& watermark = read.plan.watermark;
  const bool spelt_watermark = read.scope.watermarks && watermark && watermark->kind == Kind::text;
  return read.plan.hashes_itself && !spelt_watermark;
}

// Shows the watcher each row of the scope.
void hash_here(TableReader& reader, const Read& read, const Buckets& buckets, const RowWatcher& watcher) {
  RowFilter filter(read);
  SidePlan plan = read.plan;
  if (watcher.wants_positions) plan.columns.push_back({reader.info().extent.position.value()});
  const std::size_t width = plan.columns.size();
  const auto fill = [&](HashedRow& row, std::span<const Value> values, const RowHashes& hashes) {
    const auto* integer = std::get_if<std::int64_t>(&values.front());
    row.hashes = hashes;
    row.bucket = buckets.of(values.front(), hashes.key);
    row.integer = integer != nullptr ? std::optional(*integer) : std::nullopt;
    if (watcher.wants_positions) row.position = std::get<std::int64_t>(values.back());
  };
  Read widened{plan, read.hashing, read.scope, read.slice, read.stop};
  std::vector<HashedRow> hashed(1);
  if (read.scope.watermarks || read.scope.keys || !Normaliser(read.plan, true).changes_nothing()) {
    read_normalised(reader, widened, Projection::values, [&](const Row& row) {
      if (!filter.admits(row)) return;
      fill(hashed.front(), row.values, {filter.key_hash(row), filter.row_hash(row)});
      watcher.take(hashed);
    });
    return;
  }
  RowHasher hasher(read.plan, read.hashing);
  widened.in_batches = true;
  reader.rows(widened, Projection::values, [&](const Row& rows) {
    const auto batch = hasher.hash_rows(rows.values, width);
    hashed.resize(batch.size());
    std::size_t admitted = 0;
    for (std::size_t index = 0; index < batch.size(); ++index) {
      const auto values = rows.values.subspan(index * width, width);
      if (filter.admits_first_key(values.front()) && filter.admits_hash(batch[index].key))
        fill(hashed[admitted++], values, batch[index]);
    }
    watcher.take(std::span(hashed).first(admitted));
  });
}

}  // namespace

void read_rows(TableReader& reader, const Read& read, Projection projection, const RowSink& sink) {
  RowFilter filter(read);
  Read sieved = read;
  if (read.scope.hashes || read.scope.ranges || read.scope.keys)
    sieved.wanted = [&](const Row& row) { return filter.admits(row); };
  try {
    read_normalised(reader, sieved, projection, [&](const Row& row) {
      if (filter.admits(row)) sink(row);
    });
  } catch (const StatementTooLong&) {
    if (!read.scope.keys || read.scope.keys->size() < 2) throw;
    read_keys_in_halves(reader, read, projection, sink);
  }
}

void read_hashes(TableReader& reader, const Read& read, const HashSink& sink) {
  if (!is_hashed_there(read)) {
    const auto take = [&](std::span<const HashedRow> rows) {
      for (const HashedRow& row : rows) sink(row.hashes);
    };
    hash_here(reader, read, {}, {take});
    return;
  }
  const auto bits = [](const Value& value) { return static_cast<std::uint64_t>(std::get<std::int64_t>(value)); };
  reader.rows(read, Projection::hashes, [&](const Row& row) { sink({bits(row.values[0]), bits(row.values[1])}); });
}

Sums read_checksums(TableReader& reader, const Read& read, const Buckets& buckets, const RowWatcher& watcher) {
  if (is_hashed_there(read)) return reader.checksums(read, buckets);
  Sums sums;
  const auto take = [&](std::span<const HashedRow> rows) {
    Sum* sum = nullptr;
    for (std::int64_t bucket = 0; const HashedRow& row : rows) {
      if (std::exchange(bucket, row.bucket) != row.bucket || sum == nullptr) sum = &sums[bucket];
      *sum += {1, row.hashes.row};
    }
    if (watcher.take) watcher.take(rows);
  };
  hash_here(reader, read, buckets, {take, watcher.wants_positions});
  return sums;
}

void pack_key(const SidePlan& plan, const Row& row, Key& key) {
  key.clear();
  thread_local std::string text;  // It keeps its room from row to row.
  for (std::size_t column = 0; column < plan.key_size; ++column) {
    const Value& value = row.values[column];
    text.clear();
    if (!is_null(value)) append_canonical(plan.columns[column].rule, value, text);
    if (plan.multiset && text.size() > kLongestCell) text = digested(text);
    pack_cell(is_null(value) ? Cell() : Cell(text), key);
  }
}

std::string digested(std::string_view text) { return kDigested + sha256(text); }

TimeRange on_watermark_clock(const SidePlan& plan, const TimeRange& range) {
  if (plan.watermark_shift == nullptr) return range;
  const auto [first, last] = plan.watermark_shift->covering(range.first, range.last);
  return {first, last};
}

bool has_watermark_in(const SidePlan& plan, const Row& row, const TimeRange& range) {
  const auto moment = to_moment(row.watermark);
  const bool local = plan.watermark_shift != nullptr && !has_offset(row.watermark);
  return moment && (local ? on_watermark_clock(plan, range) : range).contains(*moment);
}

}  // namespace driftd
