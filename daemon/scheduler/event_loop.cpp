#include "daemon/scheduler/event_loop.h"

#include <algorithm>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <cstdint>
#include <map>
#include <thread>
#include <utility>
#include <vector>

namespace driftd {

namespace asio = boost::asio;

namespace {

using WorkGuard = asio::executor_work_guard<asio::io_context::executor_type>;

constexpr Duration kLongestDelay = std::chrono::years(100);  // Still fits the timer's nanoseconds.

}  // namespace

struct EventLoop::Asio {
  asio::io_context main;
  WorkGuard keep_main = asio::make_work_guard(main);
  asio::signal_set signals{main};
  std::map<int, Task> signal_tasks;

  asio::io_context pool;
  std::vector<std::jthread> threads;
  WorkGuard keep_pool = asio::make_work_guard(pool);  // Destroyed first, which lets the threads end.
  std::size_t busy_threads = 0;

  void await_signal() {
    signals.async_wait([this](const boost::system::error_code& error, int signal) {
      if (error) return;
      await_signal();
      signal_tasks.at(signal)();
    });
  }
};

EventLoop::EventLoop() : asio_(std::make_unique<Asio>()) { asio_->await_signal(); }

EventLoop::~EventLoop() = default;

void EventLoop::post(Task task) { asio::post(asio_->main, std::move(task)); }

void EventLoop::offload(Task work, Task then) {
  Asio* const state = asio_.get();
  if (++state->busy_threads > state->threads.size()) state->threads.emplace_back([state] { state->pool.run(); });
  asio::post(state->pool, [state, work = std::move(work), then = std::move(then)]() mutable {
    std::exchange(work, nullptr)();
    asio::post(state->main, [state, then = std::move(then)] {
      --state->busy_threads;
      then();
    });
  });
}

void EventLoop::on_signal(int signal, Task task) {
  asio_->signal_tasks[signal] = std::move(task);
  asio_->signals.add(signal, asio::signal_set::flags::restart);
}

void EventLoop::run() noexcept { asio_->main.run(); }

void EventLoop::stop() { asio_->main.stop(); }

struct Timer::Alarm {
  explicit Alarm(asio::io_context& context) : timer(context) {}

  asio::steady_timer timer;
  std::uint64_t generation = 0;  // Asio cannot cancel a wait that has expired but not yet been handled.
};

Timer::Timer(EventLoop& loop) : alarm_(std::make_shared<Alarm>(loop.asio_->main)) {}

Timer::~Timer() = default;

void Timer::set(Duration delay, EventLoop::Task task) {
  alarm_->timer.expires_after(std::clamp(delay, Duration::zero(), kLongestDelay));
  alarm_->timer.async_wait([weak = std::weak_ptr(alarm_), generation = ++alarm_->generation,
                            task = std::move(task)](const boost::system::error_code& /*error*/) {
    const auto alarm = weak.lock();
    if (alarm && alarm->generation == generation) task();
  });
}

void Timer::cancel() {
  ++alarm_->generation;
  alarm_->timer.cancel();
}

}  // namespace driftd
