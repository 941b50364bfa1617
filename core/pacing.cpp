#include "core/pacing.h"

#include <algorithm>

namespace driftd {

void LoadBudget::refill(Instant now) {
  const double earned = std::max(seconds_of(now - refilled_at_), 0.0) * duty_;
  credit_seconds_ = std::min(credit_seconds_ + earned, seconds_of(kBurst));
  refilled_at_ = now;
}

void LoadBudget::charge(Duration took, Instant now) {
  const std::scoped_lock lock(mutex_);
  refill(now);
  credit_seconds_ -= std::max(seconds_of(took - kFreePerQuery), 0.0);
}

Instant LoadBudget::ready_at(Instant now) {
  const std::scoped_lock lock(mutex_);
  refill(now);
  if (duty_ >= 1 || credit_seconds_ >= 0) return now;
  return now + std::chrono::ceil<Duration>(std::chrono::duration<double>(-credit_seconds_ / duty_));
}

Instant next_open(const std::vector<DailyWindow>& windows, Instant now) {
  using std::chrono::days;
  Instant next = windows.empty() ? now : Instant::max();
  for (const DailyWindow& window : windows) {
    const auto* zone = std::chrono::locate_zone(window.timezone);
    const auto today = std::chrono::floor<days>(zone->to_local(now));
    for (const auto day : {today - days(1), today, today + days(1), today + days(2)}) {
      const Instant opens = zone->to_sys(day + window.begin, std::chrono::choose::earliest);
      const Instant closes =
          zone->to_sys(day + days(window.end <= window.begin ? 1 : 0) + window.end, std::chrono::choose::latest);
      if (now < closes && opens < closes) next = std::min(next, std::max(opens, now));
    }
  }
  return next;
}

}  // namespace driftd
