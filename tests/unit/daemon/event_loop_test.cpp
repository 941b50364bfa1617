#include "daemon/scheduler/event_loop.h"

#include <gtest/gtest.h>

#include <latch>
#include <optional>
#include <string>
#include <thread>

namespace driftd {
namespace {

using namespace std::chrono_literals;

TEST(EventLoop, BlockedWorkNeverKeepsOtherWorkFromStarting) {
  constexpr int kTasks = 8;
  std::latch all_started(kTasks);
  int finished = 0;
  EventLoop loop;
  const auto loop_thread = std::this_thread::get_id();
  for (int i = 0; i < kTasks; ++i) {
    loop.offload([&] { all_started.arrive_and_wait(); },
                 [&] {
                   EXPECT_EQ(std::this_thread::get_id(), loop_thread);
                   if (++finished == kTasks) loop.stop();
                 });
  }
  loop.run();
  EXPECT_EQ(finished, kTasks);
}

TEST(Timer, AnExpiredTaskDoesNotRunOnceCancelledReplacedOrDestroyed) {
  EventLoop loop;
  std::string ran;
  Timer first(loop);
  Timer cancelled(loop);
  Timer replaced(loop);
  std::optional<Timer> destroyed(std::in_place, loop);
  first.set(0s, [&] {
    cancelled.cancel();
    destroyed.reset();
    replaced.set(1ms, [&] {
      ran += "replacement";
      loop.stop();
    });
  });
  for (Timer* timer : {&cancelled, &replaced, &*destroyed}) timer->set(0s, [&] { ran += "stale "; });
  loop.run();
  EXPECT_EQ(ran, "replacement");
}

}  // namespace
}  // namespace driftd
