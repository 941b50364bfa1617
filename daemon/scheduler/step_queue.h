#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include "core/clock.h"

namespace driftd {

using JobId = std::uint64_t;

// The steps that use one pair of connections, and how many of them may run at once.
struct Lane {
  std::string name;
  std::size_t width = 1;
};

// Decides whose step runs next: first come, first served, within `workers` and the width of each lane.
// A job has at most one step waiting or running.
class StepQueue {
 public:
  // A step that has run for `patience` stops counting against `workers`, so that a hung database fills only its own
  // lane. With no `patience`, `workers` is strict.
  StepQueue(const Clock& clock, std::size_t workers, std::optional<Duration> patience);

  void set_workers(std::size_t workers) { workers_ = workers; }

  void push(JobId job, const Lane& lane);
  // Takes out the job's waiting step, if it has one.
  void withdraw(JobId job, const Lane& lane);

  // A step that may start now. It counts as running until finish().
  [[nodiscard]] std::optional<JobId> admit();
  void finish(JobId job, bool failed);

  // When admit() may succeed even though no step has finished.
  [[nodiscard]] std::optional<Instant> next_opening() const;

 private:
  struct Waiting {
    std::uint64_t ticket;
    JobId job;
  };
  struct LaneState {
    std::size_t width = 1;
    std::size_t running = 0;
    bool hung = false;  // Its last step outlasted `patience` and failed, so the next ones get no patience.
    std::deque<Waiting> waiting;

    [[nodiscard]] bool ready() const { return !waiting.empty() && running < width; }
  };
  struct Running {
    LaneState* lane;
    Instant since;
    bool exempt;
  };

  [[nodiscard]] bool overdue(const Running& step) const;
  [[nodiscard]] bool holds_worker(const Running& step) const { return !step.exempt && !overdue(step); }

  const Clock& clock_;
  std::size_t workers_;
  std::optional<Duration> patience_;
  std::uint64_t next_ticket_ = 0;
  std::map<std::string, LaneState> lanes_;
  std::map<JobId, Running> running_;
};

}  // namespace driftd
