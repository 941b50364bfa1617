#include "connectors/sql/alarm.h"

#include <fmt/format.h>

#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "core/error.h"

namespace driftd {

// The one thread that rings all alarms.
class Alarm::Timekeeper {
 public:
  using Time = std::chrono::steady_clock::time_point;

  static Timekeeper& instance() {
    static Timekeeper timekeeper;
    return timekeeper;
  }

  void set(Alarm& alarm, Duration delay) {
    const std::scoped_lock lock(mutex_);
    alarms_.insert(&alarm);
    alarm.due_ = std::chrono::steady_clock::now() + delay;
    if (alarm.due_ >= wake_) return;
    wake_ = alarm.due_;
    changed_.notify_one();
  }

  void remove(Alarm& alarm) {
    const std::scoped_lock lock(mutex_);
    alarms_.erase(&alarm);
  }

 private:
  void keep_time(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!stop.stop_requested()) {
      const Time now = std::chrono::steady_clock::now();
      wake_ = now + std::chrono::hours(1);
      for (Alarm* alarm : alarms_) {
        if (alarm->due_ <= now) {
          alarm->rang_ = true;
          alarm->interrupt_();
          alarm->due_ = now + std::chrono::milliseconds(100);
        }
        wake_ = std::min(wake_, alarm->due_);
      }
      const Time planned = wake_;
      changed_.wait_until(lock, stop, planned, [&] { return wake_ != planned; });
    }
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::set<Alarm*> alarms_;
  Time wake_ = Time::max();
  std::jthread thread_{[this](const std::stop_token& stop) { keep_time(stop); }};
};

Alarm::Alarm(Duration limit, const std::stop_token& stop, std::function<void()> interrupt)
    : limit_(limit), stop_(stop), interrupt_(std::move(interrupt)) {
  Timekeeper::instance().set(*this, limit);
  on_stop_.emplace(stop, [this] { Timekeeper::instance().set(*this, Duration::zero()); });
}

Alarm::~Alarm() {
  on_stop_.reset();
  Timekeeper::instance().remove(*this);
}

void Alarm::throw_if_rang() const {
  if (!rang_) return;
  throw_if_stopped(stop_);
  throw Error(ErrorKind::timeout, fmt::format("timeout: the query did not finish within {} s", seconds_of(limit_)));
}

}  // namespace driftd
