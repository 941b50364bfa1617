#pragma once

#include <chrono>

namespace driftd {

using Duration = std::chrono::microseconds;
using Instant = std::chrono::sys_time<Duration>;

[[nodiscard]] constexpr double seconds_of(Duration duration) { return std::chrono::duration<double>(duration).count(); }

// Wall-clock time. Safe to call from any thread.
class Clock {
 public:
  virtual ~Clock() = default;
  [[nodiscard]] virtual Instant now() const = 0;
};

class SystemClock final : public Clock {
 public:
  [[nodiscard]] Instant now() const override { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }
};

}  // namespace driftd
