#include "daemon/scheduler/termination.h"

#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "daemon/report/output.h"

namespace driftd {
namespace {

constexpr auto kDeadline = std::chrono::seconds(4);

[[noreturn]] void force_exit(ExitCode code) {
  complain("exiting without waiting for unfinished work");
  std::_Exit(static_cast<int>(code));
}

}  // namespace

Termination::Termination(EventLoop& loop, ExitCode forced_code, EventLoop::Task wind_down)
    : forced_code_(forced_code), wind_down_(std::move(wind_down)) {
  for (const int signal : {SIGINT, SIGTERM}) loop.on_signal(signal, [this] { on_signal(); });
}

void Termination::on_signal() {
  if (deadline_.joinable()) return;
  deadline_ = std::jthread([code = forced_code_](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, kDeadline, [] { return false; });
    if (!stop.stop_requested()) force_exit(code);
  });
  wind_down_();
}

}  // namespace driftd
