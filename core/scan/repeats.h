#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "core/context.h"
#include "core/scan/scoped_read.h"
#include "core/scan/spill.h"

namespace driftd {

// Finds the repeated keys of a side that is hashed here, while it is checksummed. It takes a bit for each possible key
// if those are close integers, and otherwise eight bytes a row.
class RepeatFinder {
  using Bitmaps = boost::unordered_flat_map<std::int64_t, std::vector<std::uint64_t>>;  // By bucket.
  using Marks = boost::unordered_flat_set<std::uint64_t>;                               // The low bits of buckets.

 public:
  // Takes the rows of one read. Several may work at once.
  class Writer {
   public:
    explicit Writer(RepeatFinder& finder) : finder_(finder), scatter_(finder.spill_) {}

    void add(std::span<const HashedRow> rows);
    void finish();

   private:
    RepeatFinder& finder_;
    Spill::Scatter<std::uint64_t> scatter_;
    Bitmaps bitmaps_;
    Marks marks_;
  };

  [[nodiscard]] static bool are_close_integers(const Context& context, const Buckets& buckets);

  RepeatFinder(const Context& context, const Buckets& buckets);

  // Those of the side's buckets that may hold a repeated key, sorted. Call once, after the last read.
  [[nodiscard]] std::vector<std::int64_t> buckets_with_repeats(const Sums& sums);

 private:
  const Context& context_;
  Buckets buckets_;
  bool close_integers_;
  Spill spill_;
  std::mutex mutex_;
  Bitmaps bitmaps_;
  Marks marks_;
};

}  // namespace driftd
