#include "core/scan/bisect.h"

#include <algorithm>
#include <bit>

namespace driftd {
namespace {

constexpr std::uint64_t kRowsPerBucket = 1024;
constexpr std::uint64_t kRowsIfUnknown = 4'000'000;
constexpr int kFewestFirstBits = 8;
constexpr int kMostFirstBits = 16;
constexpr int kCheapBits = 10;
constexpr int kMostHashBits = 40;
constexpr std::uint64_t kMostBuckets = 1U << 18U;  // In one result.
constexpr std::size_t kMostSeeks = 256;
constexpr std::uint64_t kMostRowsSought = 500'000;
// Reading a row by value costs about as much as checksumming this many.
constexpr std::uint64_t kReadCost = 10;

// The bits that number `count` things.
int bits_for(std::uint64_t count) { return count > 1 ? static_cast<int>(std::bit_width(count - 1)) : 0; }

int first_bits(std::uint64_t rows) {
  return std::clamp(bits_for(rows / kRowsPerBucket), kFewestFirstBits, kMostFirstBits);
}

// Where each slice meets every bucket, a large table gets fuller ones.
int fuller_bits(std::uint64_t rows) { return std::max(std::min(first_bits(rows), kCheapBits), first_bits(rows / 4)); }

}  // namespace

Mismatch find_mismatch(const Buckets& buckets, const PerSide<Sums>& sums, const std::vector<std::int64_t>& forced) {
  Mismatch mismatch{.selection = {.buckets = buckets}};
  const auto compare = [&](std::int64_t id, const Sum& one, const Sum& other) {
    const auto rows = std::max(one.rows, other.rows);
    ++mismatch.buckets_scanned;
    mismatch.rows_scanned += rows;
    if (one == other && !std::ranges::binary_search(forced, id)) return;
    mismatch.selection.ids.push_back(id);
    mismatch.rows += rows;
    mismatch.missing_rows += rows - other.rows;
    mismatch.largest_bucket = std::max(mismatch.largest_bucket, rows);
  };
  for (const auto& [id, sum] : sums[kSource]) {
    const auto other = sums[kTarget].find(id);
    compare(id, sum, other != sums[kTarget].end() ? other->second : Sum{});
  }
  for (const auto& [id, sum] : sums[kTarget]) {
    if (!sums[kSource].contains(id)) compare(id, {}, sum);
  }
  std::ranges::sort(mismatch.selection.ids);
  return mismatch;
}

Buckets first_buckets(std::optional<std::uint64_t> rows,
                      std::optional<std::pair<std::int64_t, std::int64_t>> key_bounds) {
  const int bits = first_bits(rows.value_or(kRowsIfUnknown));
  if (!key_bounds) return {Buckets::By::hash, fuller_bits(rows.value_or(kRowsIfUnknown))};
  const auto span = static_cast<std::uint64_t>(key_bounds->second) - static_cast<std::uint64_t>(key_bounds->first);
  return {Buckets::By::range, std::max(bits_for(span) - bits, 0)};
}

Buckets for_unordered_rows(Buckets buckets, std::uint64_t rows) {
  constexpr int kWidest = 62;
  if (buckets.by == Buckets::By::range)
    buckets.bits = std::max(buckets.bits, std::min(buckets.bits + first_bits(rows) - fuller_bits(rows), kWidest));
  return buckets;
}

std::optional<Buckets> finer_buckets(const Mismatch& mismatch, const ComparisonSpec& spec, std::uint64_t table_rows) {
  const auto& [buckets, ids] = mismatch.selection;
  const bool leaves = mismatch.largest_bucket <= spec.leaf_size;
  const bool few_rows = mismatch.rows <= std::max(kRowsAlwaysRead, table_rows / kReadCost);
  const bool nearly_all_differ = mismatch.buckets_scanned >= 32 && ids.size() * 20 > mismatch.buckets_scanned * 19;
  const bool tiny_buckets = mismatch.rows <= ids.size() * kReadCost;
  if (ids.empty() || nearly_all_differ || (leaves && (few_rows || tiny_buckets))) return std::nullopt;

  // Ranges do not divide rows that share their first key column, nor those that bunch in a mostly empty range.
  const bool mostly_empty =
      mismatch.largest_bucket > kRowsPerBucket * 8 && mismatch.largest_bucket < buckets.mask() / 64;
  const bool bunched = mostly_empty || (mismatch.largest_bucket > kRowsAlwaysRead &&
                                        mismatch.largest_bucket * 2 > mismatch.rows_scanned);
  if (buckets.by == Buckets::By::range && (buckets.bits == 0 || bunched)) {
    return Buckets{Buckets::By::hash, first_bits(mismatch.rows)};
  }
  const int more =
      std::min(bits_for(spec.segment_fanout), static_cast<int>(std::bit_width(kMostBuckets / ids.size())) - 1);
  if (more < 1) return std::nullopt;
  if (buckets.by == Buckets::By::range) return Buckets{buckets.by, std::max(buckets.bits - more, 0)};
  // Far more buckets than rows: what is left together is one repeated key.
  if (buckets.bits + more > std::min(kMostHashBits, bits_for(table_rows) + kFewestFirstBits)) return std::nullopt;
  return Buckets{buckets.by, buckets.bits + more};
}

void narrow_to(const Mismatch& mismatch, std::uint64_t table_rows, Scope& scope) {
  if (mismatch.selection.buckets.by == Buckets::By::hash) {
    scope.hashes = mismatch.selection;
    return;
  }
  scope.ranges = mismatch.selection;
  if (scope.region) return;
  const auto& ids = mismatch.selection.ids;
  std::size_t seeks = 0;
  for (std::size_t index = 0; index < ids.size(); ++index)
    seeks += index == 0 || ids[index - 1] + 1 != ids[index] ? 1 : 0;
  scope.seek_ranges =
      seeks <= kMostSeeks && mismatch.rows <= std::min(kMostRowsSought, std::max(table_rows / 4, kRowsAlwaysRead));
}

}  // namespace driftd
