#pragma once

#include <atomic>
#include <functional>
#include <vector>

#include "connectors/sql/engine.h"

namespace driftd {

// Sums range buckets without GROUP BY where a table is stored in the order of its key, so that each bucket is one
// stretch of positions. It stops trying once the table shows another order. Safe to use from several threads.
class OrderedSums {
 public:
  // Runs a query whose rows are integers, or NULL for zero, and delivers them modulo 2^64.
  using Run = std::function<void(const Query&, const std::function<void(std::span<const std::uint64_t>)>&)>;

  [[nodiscard]] bool suits(const Read& read, const Buckets& buckets) const;
  // For a table with a SliceLoop. Returns the parts of the read's slice that it has not added to `sums`.
  [[nodiscard]] std::vector<Slice> add_sums(const SqlTable& table, const Read& read, const Buckets& buckets,
                                            const Run& run, Sums& sums);

 private:
  std::atomic<bool> proven_ = false;
  std::atomic<int> setbacks_ = 0;
};

}  // namespace driftd
