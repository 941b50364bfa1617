#include "connectors/sql/ordered_sums.h"

#include "connectors/sql/queries.h"
#include "core/error.h"

namespace driftd {
namespace {

constexpr std::size_t kStretchesInATrial = 16;
constexpr std::size_t kMostStretches = 4096;
constexpr std::size_t kOneInSoManyMayBeMixed = 4;  // Past that, summing them twice costs more than the others save.
constexpr int kMostSetbacks = 2;

}  // namespace

bool OrderedSums::suits(const Read& read, const Buckets& buckets) const {
  const Scope& scope = read.scope;
  return setbacks_ < kMostSetbacks && buckets.by == Buckets::By::range && read.slice && !read.plan.newest_by &&
         read.plan.columns.front().column.indexed && !scope.ranges && !scope.hashes && !scope.watermarks;
}

std::vector<Slice> OrderedSums::add_sums(const SqlTable& table, const Read& read, const Buckets& buckets,
                                         const Run& run, Sums& sums) {
  const SliceLoop& loop = table.slice_loop.value();
  const Column& key = read.plan.columns.front().column;
  Query each = total_query(table, {loop.limited(read.plan), read.hashing, read.scope}, &key);
  each.kinds.assign(2, Kind::integer);
  each.seeks = true;
  std::vector<Slice> left;
  Slice rest = read.slice.value();
  for (bool goes_on = true; goes_on && rest.from != rest.to;) {
    const std::size_t most = proven_ ? kMostStretches : kStretchesInATrial;
    Query query = each;
    query.sql = loop.along_key(
        each.sql, {table.relation, key.expression, buckets.mask(), rest, table.info.extent.first_slice, most});
    std::size_t stretches = 0;
    std::size_t mixed = 0;
    run(query, [&](std::span<const std::uint64_t> row) {
      const auto signed_at = [&](std::size_t index) { return static_cast<std::int64_t>(row[index]); };
      if (signed_at(0) != rest.from) throw Error(ErrorKind::query, "the server's checksums do not cover their slice");
      const Slice stretch{std::exchange(rest.from, signed_at(1)), signed_at(1)};
      const std::int64_t bucket = buckets.of(signed_at(4), 0);
      ++stretches;
      if (bucket != buckets.of(signed_at(5), 0)) {
        ++mixed;
        append_range(left, stretch);
      } else if (row[2] > 0) {
        sums[bucket] += {row[2], row[3]};
      }
    });
    const bool pays = stretches > 0 && mixed * kOneInSoManyMayBeMixed <= stretches;
    proven_ = pays;
    setbacks_ = pays ? 0 : setbacks_ + 1;
    goes_on = pays && stretches == most;
  }
  if (rest.from != rest.to) append_range(left, rest);
  return left;
}

}  // namespace driftd
