#pragma once

#include <functional>
#include <memory>

#include "core/clock.h"

namespace driftd {

// Asio behind a small interface: one thread that owns all state, timers, signals, and workers for what blocks.
// Only post() may be called from another thread. Every callback but a worker's runs on the thread of run().
class EventLoop {
 public:
  using Task = std::function<void()>;

  EventLoop();
  // Waits for the workers.
  ~EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;

  void post(Task task);
  // Starts `work` at once on a worker, adding a thread when all are busy, and then calls `then`. The caller bounds
  // how many run together. `work` must not throw.
  void offload(Task work, Task then);
  // Replaces the signal's default action for the life of the loop.
  void on_signal(int signal, Task task);

  // Returns after stop(). A callback that throws ends the process, since workers may be using what it would unwind.
  void run() noexcept;
  void stop();

 private:
  friend class Timer;
  struct Asio;
  std::unique_ptr<Asio> asio_;
};

// Runs on a monotonic clock. Its task never runs after cancel(), another set() or destruction.
class Timer {
 public:
  explicit Timer(EventLoop& loop);
  ~Timer();
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;

  void set(Duration delay, EventLoop::Task task);
  void cancel();

 private:
  struct Alarm;
  std::shared_ptr<Alarm> alarm_;
};

}  // namespace driftd
