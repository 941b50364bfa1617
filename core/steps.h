#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <stop_token>
#include <utility>

#include "core/clock.h"
#include "core/error.h"

namespace driftd {

// A coroutine that may pause. It starts when it is awaited, or when a Stepper drives it.
class [[nodiscard]] Steps {
 public:
  struct promise_type {  // NOLINT(readability-identifier-naming): the language fixes the name.
    struct ReturnToCaller : std::suspend_always {
      static std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        return self.promise().caller;
      }
    };

    Steps get_return_object() { return Steps(std::coroutine_handle<promise_type>::from_promise(*this)); }
    // NOLINTBEGIN(readability-convert-member-functions-to-static): the language calls them on an instance.
    std::suspend_always initial_suspend() { return {}; }
    ReturnToCaller final_suspend() noexcept { return {}; }
    // NOLINTEND(readability-convert-member-functions-to-static)
    void return_void() {}
    void unhandled_exception() { failure = std::current_exception(); }

    std::coroutine_handle<> caller = std::noop_coroutine();
    std::exception_ptr failure;
  };

  Steps(Steps&& other) noexcept : self_(std::exchange(other.self_, nullptr)) {}
  Steps& operator=(Steps&&) = delete;
  ~Steps() {
    if (self_) self_.destroy();
  }

  [[nodiscard]] bool await_ready() const { return self_.done(); }
  [[nodiscard]] std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) const {
    self_.promise().caller = caller;
    return self_;
  }
  void await_resume() const {
    if (self_.promise().failure) std::rethrow_exception(self_.promise().failure);
  }

 private:
  friend class Stepper;
  explicit Steps(std::coroutine_handle<promise_type> self) : self_(self) {}

  std::coroutine_handle<promise_type> self_;
};

// Drives Steps from one pause to the next.
class Stepper {
 public:
  struct Pause : std::suspend_always {
    void await_suspend(std::coroutine_handle<> paused) const {
      stepper->paused_ = paused;
      stepper->wake_ = until;
    }
    void await_resume() const { throw_if_stopped(stepper->stop_); }

    Stepper* stepper = nullptr;
    Instant until;
  };

  explicit Stepper(std::stop_token stop) : stop_(std::move(stop)) {}

  // Await it to hand the thread back. After a stop it throws Error.
  [[nodiscard]] Pause pause_until(Instant until) { return {{}, this, until}; }

  // Returns when to call again, or nothing once `root` has ended. Rethrows what ended it.
  std::optional<Instant> advance(const Steps& root) {
    if (!root.self_.done()) (paused_ ? paused_ : root.self_).resume();
    if (!root.self_.done()) return wake_;
    root.await_resume();
    return std::nullopt;
  }

 private:
  std::stop_token stop_;
  std::coroutine_handle<> paused_;
  Instant wake_;
};

}  // namespace driftd
