#include "core/scan/scan.h"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <set>

#include "core/plan/pairing.h"
#include "core/scan/bisect.h"
#include "core/scan/key_census.h"
#include "core/scan/lookup3.h"
#include "core/scan/scoped_read.h"

namespace driftd {
namespace {

// A smaller table is scanned again sooner than its bounds are asked for.
constexpr std::uint64_t kFewestRowsForRanges = 20'000;
constexpr std::uint64_t kRowsIfIncremental = 250'000;
// A copy that is fresh too is following its source, so fewer of those need watching.
constexpr std::size_t kWatchedWhileFollowing = 200;
constexpr std::uint64_t kRowsWorthABilledScan = 250'000;

// Whether the differing rows cost less than another scan. A lowered leaf_size asks for that scan all the same.
bool is_cheaper_to_read(const Context& context, const Mismatch& mismatch) {
  const bool billed = std::ranges::any_of(kSides, [&](auto side) { return context.reader(side).info().bills_queries; });
  return billed && mismatch.rows <= kRowsWorthABilledScan && context.spec.leaf_size >= ComparisonSpec().leaf_size;
}

}  // namespace

Steps Scan::run(std::optional<ScanPosition>& position) {
  if (!position) co_await begin(position);
  ScanPosition& first_pass = position.value();
  hashing_ = {context_.plan.scheme, first_pass.seed};
  scope_ = {.watermarks = options_.watermarks};
  std::ranges::set_union(first_pass.in_flight[kSource], first_pass.in_flight[kTarget],
                         std::back_inserter(scope_.excluded));
  co_await checksum(first_pass, Progress::Stage::checksum, first_pass.buckets, first_pass.cursors, first_pass.sums);

  const auto forced = buckets_with_repeated_keys(first_pass);
  Mismatch mismatch = find_mismatch(first_pass.buckets, first_pass.sums, forced);
  const std::uint64_t table_rows = mismatch.rows_scanned;
  figures_ = {.mode = options_.watermarks ? Mode::incremental : Mode::full,
              .rows_in_flight = scope_.excluded.size(),
              .segments = mismatch.buckets_scanned};
  for (const auto& entry : first_pass.sums[kSource]) figures_.rows_checked += entry.second.rows;

  while (!mismatch.selection.ids.empty()) {
    narrow_to(mismatch, table_rows, scope_);
    const bool narrows = forced.empty() && !is_cheaper_to_read(context_, mismatch);
    const auto finer = narrows ? finer_buckets(mismatch, context_.spec, table_rows) : std::nullopt;
    if (!finer) {
      co_await compare(mismatch.rows);
      break;
    }
    PerSide<Cursor> cursors;
    PerSide<Sums> sums;
    co_await checksum(first_pass, Progress::Stage::narrow, *finer, cursors, sums);
    mismatch = find_mismatch(*finer, sums);
    figures_.segments += mismatch.buckets_scanned;
  }
  co_await find_written_rows(first_pass.write_marks);
}

Steps Scan::begin(std::optional<ScanPosition>& position) {
  co_await context_.rest();
  ScanPosition start{.seed = Lookup3::hash(0, context_.options.seed),
                     .began = context_.clock.now(),
                     .source_began = context_.source_now(),
                     .buckets = choose_buckets()};
  hashing_ = {context_.plan.scheme, start.seed};
  for (const std::size_t side : kSides) {
    TableReader& reader = context_.reader(side);
    if (!options_.watermarks && is_sliced(reader.info().extent))
      start.write_marks[side] = reader.write_mark(context_.stop);
  }
  if (const Scope scope{.watermarks = context_.fresh_range()}; scope.watermarks) {
    KeyCensus census(context_, hashing_);
    co_await census.add(scope, {true, context_.plan.allows_incremental()});
    // When they are too many to leave out of the sums, they are read by value and passed over there.
    start.fresh = scope.watermarks;
    start.in_flight = {census.hashes(kSource), census.hashes(kTarget)};
    if (context_.options.unattended) std::ranges::for_each(census.sample(kWatchedWhileFollowing), options_.on_fresh);
  }
  position = std::move(start);
}

Buckets Scan::choose_buckets() const {
  if (options_.watermarks) return first_buckets(kRowsIfIncremental, std::nullopt);
  const auto rows = context_.estimated_rows();
  const bool by_range = context_.plan.has_key_ranges() && rows.value_or(kFewestRowsForRanges) >= kFewestRowsForRanges;
  return first_buckets(rows, by_range ? context_.key_bounds() : std::nullopt);
}

// A server leaves out its own fresh rows by their watermark, which costs it much less than a list of their keys.
Scope Scan::checksum_scope(const ScanPosition& position, std::size_t side) const {
  const SidePlan& plan = context_.plan.sides[side];
  Scope scope = scope_;
  if (position.in_flight[side].empty() || !plan.hashes_itself || !plan.watermark || plan.watermark->kind == Kind::text)
    return scope;
  scope.fresh = position.fresh;
  scope.excluded.clear();
  std::ranges::set_difference(scope_.excluded, position.in_flight[side], std::back_inserter(scope.excluded));
  return scope;
}

Steps Scan::checksum(const ScanPosition& position, Progress::Stage stage, const Buckets& buckets,
                     PerSide<Cursor>& cursors, PerSide<Sums>& sums) {
  std::mutex mutex;
  const PerSide<Scope> scopes{checksum_scope(position, kSource), checksum_scope(position, kTarget)};
  const auto add = [&](std::size_t side, const Read& read) {
    const Sums part =
        read_checksums(context_.reader(side), {read.plan, read.hashing, scopes[side], read.slice, read.stop}, buckets);
    const std::scoped_lock lock(mutex);
    for (const auto& [id, sum] : part) sums[side][id] += sum;
  };
  const Walk summing{hashing_, scope_, stage, add, options_.between_slices};
  co_await walk(context_, summing, cursors);
}

// Equal sums can hide a key that both sides repeat, but not when one side is known to repeat none.
std::vector<std::int64_t> Scan::buckets_with_repeated_keys(const ScanPosition& position) const {
  const auto& sides = context_.plan.sides;
  if (options_.watermarks || sides[kSource].multiset || sides[kSource].unique || sides[kTarget].unique) return {};
  std::optional<std::size_t> asked;
  for (const std::size_t side : kSides) {
    const bool can_tell = std::ranges::all_of(sides[side].key(), keeps_values_apart);
    const bool spares_a_server = asked && sides[*asked].hashes_itself;
    if (can_tell && (!asked || spares_a_server)) asked = side;
  }
  std::set<std::int64_t> ids;
  if (asked) {
    RowHasher hasher(sides[*asked], hashing_);
    context_.reader(*asked).repeated_keys(sides[*asked], context_.stop, [&](const Row& row) {
      ids.insert(position.buckets.of(row.values[0], hasher.key_hash(row.values)));
    });
  } else {
    for (const auto& entry : position.sums[kSource]) ids.insert(entry.first);
  }
  return {ids.begin(), ids.end()};
}

// A row that is written can move to a slice that was already read. So each such row is looked at, or counted as in
// flight.
Steps Scan::find_written_rows(const PerSide<std::string>& marks) {
  KeyCensus census(context_, hashing_);
  for (const std::size_t side : kSides) {
    if (marks[side].empty() || marks[side] == context_.reader(side).write_mark(context_.stop)) continue;
    const Scope scope{.written_since = marks[side], .excluded = scope_.excluded};
    co_await census.add(scope, {side == kSource, side == kTarget});
  }
  figures_.rows_in_flight +=
      census.size() - static_cast<std::uint64_t>(std::ranges::count_if(census.sample(), options_.on_written));
}

Steps Scan::compare(std::uint64_t expected_rows) {
  RowJoin join(context_.plan, expected_rows, options_.salt);
  const auto add = [&](std::size_t side, const Read& read) {
    join.add(side, context_.reader(side), read, context_.fresh_range());
  };
  const Walk reading{hashing_, scope_, Progress::Stage::compare, add, options_.between_slices};
  co_await walk(context_, reading);
  for (std::size_t partition = 0; partition < join.partitions(); ++partition) {
    if (partition > 0) co_await context_.pause_for({});
    join.join(partition, [&](const Pairing& pairing) {
      if (pairing.fresh) {
        ++figures_.rows_in_flight;
        if (pairing.sides[kSource].rows > 0 && figures_.rows_checked > 0) --figures_.rows_checked;
        return;
      }
      ++figures_.rows_compared;
      if (pairing.difference) {
        ++figures_.candidates;
        options_.on_difference(pairing);
      }
      if (options_.on_compared) options_.on_compared(pairing);
    });
  }
}

}  // namespace driftd
