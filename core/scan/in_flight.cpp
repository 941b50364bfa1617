#include "core/scan/in_flight.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <mutex>

#include "core/scan/scoped_read.h"
#include "core/scan/walk.h"

namespace driftd {
namespace {

constexpr std::size_t kMostInFlight = 1'000'000;
constexpr std::size_t kMostWatched = 2000;
constexpr std::size_t kMostWatchedOnBothSides = 200;

// The keys with the least hashes, which the seed makes a random sample.
class Sample {
 public:
  void offer(std::uint64_t hash, const SidePlan& plan, const Row& row) {
    if (keys_.size() == kMostWatched && hash > keys_.rbegin()->first) return;
    pack_key(plan, row, keys_[hash]);
    if (keys_.size() > kMostWatched) keys_.erase(std::prev(keys_.end()));
  }

  [[nodiscard]] const std::map<std::uint64_t, Key>& keys() const { return keys_; }

 private:
  std::map<std::uint64_t, Key> keys_;
};

}  // namespace

Steps find_in_flight(Context& context, const Hashing& hashing, InFlight& found) {
  const Scope scope{.watermarks = context.fresh_range()};
  if (!scope.watermarks) co_return;
  std::mutex mutex;
  boost::unordered_flat_map<std::uint64_t, PerSide<bool>> fresh;
  bool too_many = false;
  Sample sample;
  const auto list = [&](std::size_t side, const Read& read) {
    RowHasher hasher(read.plan, hashing);
    read_rows(context.reader(side), read, Projection::key, [&](const Row& row) {
      const auto hash = hasher.key_hash(row.values);
      const std::scoped_lock lock(mutex);
      too_many = too_many || fresh.size() > kMostInFlight;
      if (!too_many) fresh[hash][side] = true;
      if (context.options.unattended) sample.offer(hash, read.plan, row);
    });
  };
  PerSide<Cursor> cursors;
  cursors[kTarget].done = !context.plan.sides[kTarget].watermark;
  const Walk listing{.hashing = hashing, .scope = scope, .visit = list};
  co_await walk(context, listing, cursors);

  // A copy that is fresh too is following its source, so fewer of those need watching.
  std::size_t on_both_sides = 0;
  for (const auto& [hash, key] : sample.keys()) {
    const auto sides = fresh.find(hash);
    const bool both = sides != fresh.end() && sides->second[kSource] && sides->second[kTarget];
    if (!both || ++on_both_sides <= kMostWatchedOnBothSides) found.watched.push_back(key);
  }
  if (too_many) co_return;
  for (const auto& entry : fresh) found.key_hashes.push_back(entry.first);
}

}  // namespace driftd
