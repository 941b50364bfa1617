#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "core/check.h"
#include "daemon/scheduler/event_loop.h"
#include "daemon/scheduler/step_queue.h"

namespace driftd {

// How a comparison reaches its two databases.
struct Route {
  Opener opener;
  Lane lane;
};

struct Outcome {
  CheckResult result;
  bool cancelled = false;  // By CheckRunner::cancel. A timeout is an ordinary failure.
  bool scanned = false;
  std::optional<Instant> next_look;
  bool has_indexed_watermark = false;
  std::optional<std::string> saved_ledger;  // Set when the job has `on_checkpoint`.
};

struct RunnerJob {
  ComparisonSpec spec;
  Route route;
  std::shared_ptr<Ledger> ledger;
  CheckOptions options;                                   // The runner sets the seed and the shared passes.
  std::optional<Duration> timeout;                        // Counted from the first step.
  std::function<void(JobId, std::string)> on_checkpoint;  // Optional. Gets the saved ledger every few seconds.
  std::function<void(JobId, Outcome)> on_finish;
};

// Runs checks step by step on the loop's workers. A check that waits holds a timer and nothing else.
// Use from the loop's thread, which also runs the jobs' callbacks.
class CheckRunner {
 public:
  // See StepQueue for `workers` and `patience`.
  CheckRunner(EventLoop& loop, const Clock& clock, std::size_t workers, std::optional<Duration> patience);
  ~CheckRunner();
  CheckRunner(const CheckRunner&) = delete;
  CheckRunner& operator=(const CheckRunner&) = delete;

  void set_workers(std::size_t workers);

  // `on_finish` is called exactly once, and never from within start() or cancel().
  JobId start(RunnerJob job);
  void cancel(JobId id);
  void cancel_all();

  [[nodiscard]] bool idle() const { return active_.empty(); }

 private:
  struct Active;
  enum class StopReason : std::uint8_t { cancelled, timeout };

  void enqueue(JobId id);
  void dispatch();
  void begin_step(JobId id);
  void end_step(JobId id);
  void stop(JobId id, StopReason reason);
  void finish(JobId id, Outcome outcome);

  EventLoop& loop_;
  const Clock& clock_;
  StepQueue queue_;
  Timer opening_;
  std::shared_ptr<SharedPasses> shared_passes_ = new_shared_passes();
  JobId next_id_ = 0;
  std::map<JobId, std::unique_ptr<Active>> active_;
};

}  // namespace driftd
