#pragma once

#include <thread>

#include "daemon/report/exit_code.h"
#include "daemon/scheduler/event_loop.h"

namespace driftd {

// Turns SIGINT and SIGTERM into one call of `wind_down`. If this object still exists four seconds later,
// it ends the process with `forced_code`. It must outlive the loop's run().
class Termination {
 public:
  Termination(EventLoop& loop, ExitCode forced_code, EventLoop::Task wind_down);
  Termination(const Termination&) = delete;
  Termination& operator=(const Termination&) = delete;
  ~Termination() = default;

 private:
  void on_signal();

  ExitCode forced_code_;
  EventLoop::Task wind_down_;
  std::jthread deadline_;
};

}  // namespace driftd
