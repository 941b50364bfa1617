#include "core/scan/repeats.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "core/error.h"

namespace driftd {
namespace {

constexpr int kWidestCloseRange = 12;  // In bits.
constexpr std::size_t kMemory = std::size_t{32} << 20U;
constexpr std::uint64_t kRowsPerPartition = 16'384;
constexpr std::uint64_t kFewestPartitions = 128;  // The estimate may be absent or far too low.
constexpr std::uint64_t kMostPartitions = 16'384;
constexpr std::uint64_t kRowsForASecondThread = 250'000;
// A record is the key's hash with its bucket in these bits. Chance can only add a bucket.
constexpr std::uint64_t kBucketBits = (1U << 18U) - 1;
// A portable hash leaves its top bits empty, and those choose the partition.
constexpr unsigned kUnusedBits = 4;

std::uint64_t mark_of(std::int64_t bucket) { return static_cast<std::uint64_t>(bucket) & kBucketBits; }

// Few records share their bit in a sparse map, and only those are sorted.
std::vector<std::uint64_t> repeated_in(std::vector<std::uint64_t> records) {
  const std::size_t words = std::bit_ceil(records.size() + 1);
  std::vector<std::uint64_t> seen(words);
  std::vector<std::uint64_t> shared(words);
  const auto word_of = [&](std::uint64_t record) { return (record >> 24U) & (words - 1); };
  const auto bit_of = [](std::uint64_t record) { return std::uint64_t{1} << ((record >> 18U) % 64); };
  for (const std::uint64_t record : records) {
    shared[word_of(record)] |= seen[word_of(record)] & bit_of(record);
    seen[word_of(record)] |= bit_of(record);
  }
  std::erase_if(records, [&](std::uint64_t record) { return (shared[word_of(record)] & bit_of(record)) == 0; });
  std::ranges::sort(records);
  std::vector<std::uint64_t> repeated;
  for (std::size_t index = 1; index < records.size(); ++index) {
    if (records[index] == records[index - 1]) repeated.push_back(records[index]);
  }
  return repeated;
}

}  // namespace

bool RepeatFinder::are_close_integers(const Context& context, const Buckets& buckets) {
  return context.plan.sides[kSource].key_size == 1 && buckets.by == Buckets::By::range &&
         buckets.bits <= kWidestCloseRange;
}

RepeatFinder::RepeatFinder(const Context& context, const Buckets& buckets)
    : context_(context),
      buckets_(buckets),
      close_integers_(are_close_integers(context, buckets)),
      spill_(std::clamp(close_integers_ ? 0 : context.estimated_rows().value_or(0) / kRowsPerPartition,
                        kFewestPartitions, kMostPartitions),
             kMemory) {
  if (!close_integers_) spill_.expect(context.estimated_rows().value_or(0) * sizeof(std::uint64_t));
}

void RepeatFinder::Writer::add(std::span<const HashedRow> rows) {
  const std::uint64_t mask = finder_.buckets_.mask();
  const bool close_integers = finder_.close_integers_;
  std::vector<std::uint64_t>* bitmap = nullptr;
  for (std::int64_t bucket = 0; const HashedRow& row : rows) {
    if (!close_integers || !row.integer) {
      scatter_.append(row.hashes.key << kUnusedBits, (row.hashes.key & ~kBucketBits) | mark_of(row.bucket));
      continue;
    }
    if (std::exchange(bucket, row.bucket) != row.bucket || bitmap == nullptr)
      bitmap = &bitmaps_.try_emplace(bucket, (mask / 64) + 1).first->second;
    const std::uint64_t index = static_cast<std::uint64_t>(*row.integer) & mask;
    const std::uint64_t bit = std::uint64_t{1} << (index % 64);
    std::uint64_t& word = (*bitmap)[index / 64];
    if ((word & bit) != 0) marks_.insert(mark_of(bucket));
    word |= bit;
  }
}

void RepeatFinder::Writer::finish() {
  scatter_.finish();
  const std::scoped_lock lock(finder_.mutex_);
  finder_.marks_.merge(marks_);
  for (const auto& [bucket, own] : bitmaps_) {
    auto& all = finder_.bitmaps_.try_emplace(bucket, own.size()).first->second;
    for (std::size_t word = 0; word < own.size(); ++word) {
      if ((all[word] & own[word]) != 0) finder_.marks_.insert(mark_of(bucket));
      all[word] |= own[word];
    }
  }
}

std::vector<std::int64_t> RepeatFinder::buckets_with_repeats(const Sums& sums) {
  const bool many = !close_integers_ && context_.estimated_rows() > kRowsForASecondThread;
  std::atomic<std::size_t> next = 0;
  context_.run_together(many ? 2 : 1, [&](std::size_t /*thread*/, const std::stop_token& stop) {
    for (std::size_t partition = next++; partition < spill_.partitions(); partition = next++) {
      throw_if_stopped(stop);
      for (const std::uint64_t record : repeated_in(records_in<std::uint64_t>(spill_.take(partition)))) {
        const std::scoped_lock lock(mutex_);
        marks_.insert(record & kBucketBits);
      }
    }
  });
  std::vector<std::int64_t> ids;
  for (const auto& entry : sums) {
    if (marks_.contains(mark_of(entry.first))) ids.push_back(entry.first);
  }
  std::ranges::sort(ids);
  return ids;
}

}  // namespace driftd
