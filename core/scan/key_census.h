#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "core/context.h"

namespace driftd {

// The keys that some scopes hold on either side: the hashes of all, and a random sample in full.
class KeyCensus {
 public:
  static constexpr std::size_t kMostHashes = 1'000'000;
  static constexpr std::size_t kSampleSize = 2000;

  KeyCensus(Context& context, const Hashing& hashing) : context_(context), hashing_(hashing) {}

  Steps add(const Scope& scope, PerSide<bool> sides);

  // Past kMostHashes, a key of both sides may count twice.
  [[nodiscard]] std::uint64_t size() const { return sides_.size() + unlisted_; }
  // Sorted. Empty past kMostHashes.
  [[nodiscard]] std::vector<std::uint64_t> hashes(std::size_t side) const;
  // Of the sample's keys that both sides hold, at most that many.
  [[nodiscard]] std::vector<Key> sample(std::size_t most_on_both_sides = kSampleSize) const;

 private:
  Context& context_;
  const Hashing& hashing_;
  std::mutex mutex_;
  boost::unordered_flat_map<std::uint64_t, PerSide<bool>> sides_;
  std::uint64_t unlisted_ = 0;
  std::map<std::uint64_t, Key> least_hashes_;  // The seed makes these a random sample.
};

}  // namespace driftd
