#include "core/confirm/fence_watch.h"

#include <algorithm>

namespace driftd {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostMarks = 16;

}  // namespace

void FenceWatch::mark(std::uint64_t after_look) {
  const auto& fence = context_.tables.fencing.forward;
  if (!fence) return;
  Marks::Mark mark{fence->position(context_.stop), after_look, context_.clock.now()};
  auto& outstanding = marks_.outstanding;
  if (outstanding.size() >= kMostMarks) {
    // A later mark serves for an earlier one, so thin them where they lie closest. The oldest measures the lag.
    auto closest = outstanding.begin() + 1;
    const auto gap = [](auto at) { return (at + 1)->taken_at - (at - 1)->taken_at; };
    for (auto at = closest; at + 1 != outstanding.end(); ++at) closest = gap(at) < gap(closest) ? at : closest;
    outstanding.erase(closest);
  }
  outstanding.push_back(std::move(mark));
}

void FenceWatch::poll() {
  if (caught_up()) return;
  auto& outstanding = marks_.outstanding;
  std::vector<std::string> positions;
  positions.reserve(outstanding.size());
  for (const auto& mark : outstanding) positions.push_back(mark.position);
  const Instant now = context_.clock.now();
  const auto reached = context_.tables.fencing.forward->reached(positions, context_.stop);
  if (reached > 0) {
    marks_.passed_look = outstanding[reached - 1].after_look;
    marks_.last_lag = outstanding[reached - 1].waited;
    outstanding.erase(outstanding.begin(), outstanding.begin() + static_cast<std::ptrdiff_t>(reached));
  }
  for (auto& mark : outstanding) mark.waited = std::max(now - mark.taken_at, Duration::zero());
}

Steps FenceWatch::await(std::optional<Instant> deadline) {
  for (poll(); !caught_up() && !overdue() && (!deadline || context_.clock.now() < *deadline); poll()) {
    co_await context_.stepper.pause_until(next_poll(5ms, 1s));
  }
}

bool FenceWatch::overdue(std::optional<Instant> since) const {
  return std::ranges::any_of(marks_.outstanding, [&](const Marks::Mark& mark) {
    return mark.taken_at > since && mark.waited >= context_.spec.max_lag;
  });
}

std::optional<Duration> FenceWatch::lag() const {
  if (!context_.tables.fencing.forward) return std::nullopt;
  return caught_up() ? marks_.last_lag : std::max(marks_.last_lag, marks_.outstanding.front().waited);
}

Instant FenceWatch::next_poll(Duration shortest, Duration longest) const {
  const auto& oldest = marks_.outstanding.front();
  const Instant poll_at = context_.clock.now() + std::clamp(oldest.waited / 2, shortest, longest);
  return overdue() ? poll_at : std::min(poll_at, oldest.taken_at + context_.spec.max_lag);
}

}  // namespace driftd
