#include "core/scan/row_notes.h"

#include <algorithm>
#include <set>

#include "core/plan/pairing.h"

namespace driftd {
namespace {

constexpr std::uint64_t kFewestRowsForRuns = 100'000;
// Past this, the second side's keys would need too much room.
constexpr std::uint64_t kMostHashedRowsForRuns = 64'000'000;

}  // namespace

bool RowNotes::may_hide_repeated_keys() const {
  const auto& [source, target] = context_.plan.sides;
  return !source.multiset && !source.unique && !target.unique;
}

void RowNotes::start(const Buckets& buckets, bool shares_source) {
  const auto& sides = context_.plan.sides;
  watched_side_ = sides[kTarget].hashes_itself && !shares_source ? kSource : kTarget;
  if (!may_hide_repeated_keys() || sides[watched_side_].hashes_itself) return;
  repeats_[watched_side_].emplace(context_, buckets);

  const auto keeps_positions = [&](std::size_t side) {
    TableReader& reader = context_.reader(side);
    const Extent& extent = reader.info().extent;
    // A look may have moved the reader on to newer files.
    return extent.position && extent.fragile && reader.generation(context_.stop) == extent.generation;
  };
  const std::uint64_t rows = context_.estimated_rows().value_or(0);
  const bool fits = rows <= kMostHashedRowsForRuns || RepeatFinder::are_close_integers(context_, buckets);
  if (shares_source || rows < kFewestRowsForRuns || !fits || !std::ranges::all_of(kSides, keeps_positions)) return;
  repeats_[kTarget - watched_side_].emplace(context_, buckets);
  runs_.emplace();
}

Sums RowNotes::checksums(std::size_t side, const Read& read, const Buckets& buckets) {
  TableReader& reader = context_.reader(side);
  if (!repeats_[side]) return read_checksums(reader, read, buckets);
  RepeatFinder::Writer keys(*repeats_[side]);
  std::vector<Run> runs;
  const auto take = [&, table_rows = context_.estimated_rows().value_or(0)](std::span<const HashedRow> rows) {
    keys.add(rows);
    if (runs_) extend_runs(rows, table_rows, runs);
  };
  Sums sums = read_checksums(reader, read, buckets, {take, runs_.has_value()});
  keys.finish();
  const std::scoped_lock lock(mutex_);
  if (runs_) (*runs_)[side].insert((*runs_)[side].end(), runs.begin(), runs.end());
  return sums;
}

Sums RowNotes::shared_checksums(std::size_t side, const Read& read, const Buckets& buckets) {
  PerSide<RepeatFinder::Writer> writers{RepeatFinder::Writer(repeats_[kSource].value()),
                                        RepeatFinder::Writer(repeats_[kTarget].value())};
  const auto take = [&](std::span<const HashedRow> rows) {
    for (auto& keys : writers) keys.add(rows);
  };
  Sums sums = read_checksums(context_.reader(side), read, buckets, {take});
  for (auto& keys : writers) keys.finish();
  return sums;
}

std::vector<std::int64_t> RowNotes::buckets_with_repeated_keys(const ScanPosition& pass, const Hashing& hashing) {
  if (auto& finder = repeats_[watched_side_]) {
    auto found = finder->buckets_with_repeats(pass.sums[watched_side_]);
    finder.reset();
    if (!found.empty()) runs_.reset();
    return found;
  }
  if (!may_hide_repeated_keys()) return {};
  const auto& sides = context_.plan.sides;
  std::optional<std::size_t> asked;
  for (const std::size_t side : kSides) {
    const bool can_tell = std::ranges::all_of(sides[side].key(), keeps_values_apart);
    const bool spares_a_server = asked && sides[*asked].hashes_itself;
    if (can_tell && (!asked || spares_a_server)) asked = side;
  }
  std::set<std::int64_t> ids;
  if (asked) {
    RowHasher hasher(sides[*asked], hashing);
    context_.reader(*asked).repeated_keys(sides[*asked], context_.stop, [&](const Row& row) {
      ids.insert(pass.buckets.of(row.values[0], hasher.key_hash(row.values)));
    });
  } else {
    for (const auto& entry : pass.sums[kSource]) ids.insert(entry.first);
  }
  return {ids.begin(), ids.end()};
}

std::optional<Whereabouts> RowNotes::differing_runs(const ScanPosition& pass) {
  if (!runs_) return std::nullopt;
  const std::uint64_t table_rows = context_.estimated_rows().value_or(0);
  Whereabouts runs = driftd::differing_runs(std::exchange(runs_, std::nullopt).value(), covered_);
  if (runs.rows == 0 || runs.rows > table_rows / 4 || !has_few_slices(context_, runs.region)) return std::nullopt;
  // A repeated key could lie both in a run that differs and in one that does not.
  const std::size_t other = kTarget - watched_side_;
  if (!repeats_[other].value().buckets_with_repeats(pass.sums[other]).empty()) return std::nullopt;
  return runs;
}

}  // namespace driftd
