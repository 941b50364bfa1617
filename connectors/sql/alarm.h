#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>

#include "core/clock.h"

namespace driftd {

// While it lives, calls `interrupt` from another thread on a stop or once the limit has passed.
class Alarm {
 public:
  // `interrupt` must not block. It is called again and again after that, since a driver may miss an early call.
  Alarm(Duration limit, const std::stop_token& stop, std::function<void()> interrupt);
  ~Alarm();
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;

  [[nodiscard]] bool rang() const { return rang_; }
  // Throws the Error of a stop or a timeout, if there was one.
  void throw_if_rang() const;

 private:
  class Timekeeper;

  Duration limit_;
  std::stop_token stop_;
  std::function<void()> interrupt_;
  std::chrono::steady_clock::time_point due_;  // The Timekeeper's.
  std::atomic<bool> rang_ = false;
  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
};

}  // namespace driftd
