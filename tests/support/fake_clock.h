#pragma once

#include <atomic>
#include <chrono>

#include "core/clock.h"

namespace driftd {

// Moves only when told to. Safe to use from any thread.
class FakeClock final : public Clock {
 public:
  explicit FakeClock(Instant start = std::chrono::sys_days(std::chrono::year(2026) / 1 / 1)) : now_(start) {}

  [[nodiscard]] Instant now() const override { return now_; }
  void set(Instant now) { now_ = now; }

  void advance(Duration step) {
    Instant seen = now_;
    while (!now_.compare_exchange_weak(seen, seen + step)) {
    }
  }

 private:
  std::atomic<Instant> now_;
};

}  // namespace driftd
