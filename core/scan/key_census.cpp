#include "core/scan/key_census.h"

#include "core/scan/scoped_read.h"
#include "core/scan/walk.h"

namespace driftd {

Steps KeyCensus::add(const Scope& scope, PerSide<bool> sides) {
  const auto list = [this](std::size_t side, const Read& read) {
    RowHasher hasher(read.plan, hashing_);
    read_rows(context_.reader(side), read, Projection::key, [&](const Row& row) {
      const auto hash = hasher.key_hash(row.values);
      const std::scoped_lock lock(mutex_);
      if (sides_.size() < kMostHashes || sides_.contains(hash)) {
        sides_[hash][side] = true;
      } else {
        ++unlisted_;
      }
      if (least_hashes_.size() == kSampleSize && hash > least_hashes_.rbegin()->first) return;
      pack_key(read.plan, row, least_hashes_[hash]);
      if (least_hashes_.size() > kSampleSize) least_hashes_.erase(std::prev(least_hashes_.end()));
    });
  };
  PerSide<Cursor> cursors{Cursor{.done = !sides[kSource]}, Cursor{.done = !sides[kTarget]}};
  const Walk listing{.hashing = hashing_, .scope = scope, .visit = list};
  co_await walk(context_, listing, cursors);
}

std::vector<std::uint64_t> KeyCensus::hashes(std::size_t side) const {
  std::vector<std::uint64_t> all;
  if (unlisted_ > 0) return all;
  for (const auto& [hash, sides] : sides_) {
    if (sides[side]) all.push_back(hash);
  }
  std::ranges::sort(all);
  return all;
}

std::vector<Key> KeyCensus::sample(std::size_t most_on_both_sides) const {
  std::vector<Key> keys;
  std::size_t on_both_sides = 0;
  for (const auto& [hash, key] : least_hashes_) {
    const auto found = sides_.find(hash);
    const bool both = found != sides_.end() && found->second[kSource] && found->second[kTarget];
    if (!both || ++on_both_sides <= most_on_both_sides) keys.push_back(key);
  }
  return keys;
}

}  // namespace driftd
