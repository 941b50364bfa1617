#include "daemon/scheduler/step_queue.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace driftd {

StepQueue::StepQueue(const Clock& clock, std::size_t workers, std::optional<Duration> patience)
    : clock_(clock), workers_(workers), patience_(patience) {}

void StepQueue::push(JobId job, const Lane& lane) {
  LaneState& state = lanes_[lane.name];
  state.width = lane.width;
  state.waiting.push_back({.ticket = next_ticket_++, .job = job});
}

void StepQueue::withdraw(JobId job, const Lane& lane) {
  std::erase_if(lanes_[lane.name].waiting, [job](const Waiting& step) { return step.job == job; });
}

std::optional<JobId> StepQueue::admit() {
  const auto busy = std::ranges::count_if(running_, [this](const auto& step) { return holds_worker(step.second); });
  if (std::cmp_greater_equal(busy, workers_)) return std::nullopt;

  LaneState* first = nullptr;
  for (LaneState& lane : lanes_ | std::views::values) {
    if (lane.ready() && (first == nullptr || lane.waiting.front().ticket < first->waiting.front().ticket))
      first = &lane;
  }
  if (first == nullptr) return std::nullopt;

  const JobId job = first->waiting.front().job;
  first->waiting.pop_front();
  ++first->running;
  running_.emplace(job, Running{.lane = first, .since = clock_.now(), .exempt = first->hung});
  return job;
}

void StepQueue::finish(JobId job, bool failed) {
  const Running step = running_.at(job);
  running_.erase(job);
  --step.lane->running;
  step.lane->hung = failed && overdue(step);
}

std::optional<Instant> StepQueue::next_opening() const {
  if (!patience_ || std::ranges::none_of(lanes_ | std::views::values, &LaneState::ready)) return std::nullopt;
  std::optional<Instant> opening;
  for (const Running& step : running_ | std::views::values) {
    if (holds_worker(step)) opening = std::min(opening.value_or(Instant::max()), step.since + *patience_);
  }
  return opening.value_or(clock_.now());
}

bool StepQueue::overdue(const Running& step) const { return patience_ && clock_.now() - step.since >= *patience_; }

}  // namespace driftd
