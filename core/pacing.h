#pragma once

#include <mutex>
#include <vector>

#include "core/clock.h"
#include "core/spec.h"

namespace driftd {

// The share of time for which one connection's queries may run. Safe to use from several threads.
class LoadBudget {
 public:
  static constexpr Duration kBurst = std::chrono::seconds(5);
  // Taken to be the round trip, which is no load on the database.
  static constexpr Duration kFreePerQuery = std::chrono::milliseconds(5);

  explicit LoadBudget(double duty) : duty_(duty) {}

  void charge(Duration took, Instant now);
  // When the credit is no longer negative. `now` if it is not.
  [[nodiscard]] Instant ready_at(Instant now);

 private:
  void refill(Instant now);

  std::mutex mutex_;
  double duty_;
  double credit_seconds_ = seconds_of(kBurst);
  Instant refilled_at_;
};

// The first moment from `now` on that lies in one of the windows. `now` when there are none.
[[nodiscard]] Instant next_open(const std::vector<DailyWindow>& windows, Instant now);

}  // namespace driftd
