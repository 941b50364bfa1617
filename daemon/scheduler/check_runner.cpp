#include "daemon/scheduler/check_runner.h"

#include <fmt/format.h>

#include <random>
#include <ranges>
#include <stop_token>
#include <utility>

namespace driftd {
namespace {

constexpr Duration kCheckpointPeriod = std::chrono::seconds(5);

std::uint64_t draw_seed() {
  std::random_device entropy;
  return std::uniform_int_distribution<std::uint64_t>()(entropy);
}

// A stopped check ends without a query, so it need not wait behind steps that hang.
Lane exit_lane() { return {.name = "", .width = 2}; }

}  // namespace

struct CheckRunner::Active {
  Active(EventLoop& loop, RunnerJob new_job) : job(std::move(new_job)), wait(loop), deadline(loop) {}

  // Runs on a worker.
  void step(const Clock& clock) {
    if (!check) {
      job.options.seed = draw_seed();
      check.emplace(job.spec, job.route.opener, job.ledger, clock, job.options, stop_source.get_token());
      saved_at = clock.now();
    }
    resume_at = check->advance();
    if (job.on_checkpoint && (!resume_at || clock.now() - saved_at >= kCheckpointPeriod)) {
      outcome.saved_ledger = save_ledger(*job.ledger);
      saved_at = clock.now();
    }
    if (resume_at) return;
    outcome.result = check->result();
    outcome.scanned = check->scanned();
    outcome.next_look = check->next_look();
    outcome.has_indexed_watermark = check->has_indexed_watermark();
    check.reset();
  }

  RunnerJob job;
  std::stop_source stop_source;

  // The loop's own.
  Timer wait;
  Timer deadline;
  bool begun = false;
  bool on_worker = false;
  std::optional<StopReason> stop_reason;

  // The worker's during a step, and the loop's between steps.
  std::optional<Check> check;
  Instant saved_at{};
  std::optional<Instant> resume_at;
  Outcome outcome;
};

CheckRunner::CheckRunner(EventLoop& loop, const Clock& clock, std::size_t workers, std::optional<Duration> patience)
    : loop_(loop), clock_(clock), queue_(clock, workers, patience), opening_(loop) {}

CheckRunner::~CheckRunner() = default;

void CheckRunner::set_workers(std::size_t workers) {
  queue_.set_workers(workers);
  dispatch();
}

JobId CheckRunner::start(RunnerJob job) {
  const JobId id = next_id_++;
  job.options.shared_passes = shared_passes_;
  active_.emplace(id, std::make_unique<Active>(loop_, std::move(job)));
  enqueue(id);
  return id;
}

void CheckRunner::cancel(JobId id) { stop(id, StopReason::cancelled); }

void CheckRunner::cancel_all() {
  for (const JobId id : active_ | std::views::keys) cancel(id);
}

void CheckRunner::enqueue(JobId id) {
  const Active& active = *active_.at(id);
  queue_.push(id, active.stop_reason ? exit_lane() : active.job.route.lane);
  dispatch();
}

void CheckRunner::dispatch() {
  while (const auto id = queue_.admit()) begin_step(*id);
  if (const auto opening = queue_.next_opening()) opening_.set(*opening - clock_.now(), [this] { dispatch(); });
}

void CheckRunner::begin_step(JobId id) {
  Active& active = *active_.at(id);
  if (!std::exchange(active.begun, true) && active.job.timeout) {
    active.deadline.set(*active.job.timeout, [this, id] { stop(id, StopReason::timeout); });
  }
  active.on_worker = true;
  loop_.offload([this, &active] { active.step(clock_); }, [this, id] { end_step(id); });
}

void CheckRunner::end_step(JobId id) {
  Active& active = *active_.at(id);
  active.on_worker = false;
  queue_.finish(id, active.outcome.result.error.has_value());
  if (!active.resume_at) {
    finish(id, std::move(active.outcome));
  } else {
    if (auto saved = std::exchange(active.outcome.saved_ledger, std::nullopt)) {
      active.job.on_checkpoint(id, std::move(*saved));
    }
    const Duration delay = *active.resume_at - clock_.now();
    if (active.stop_reason || delay <= Duration::zero()) {
      enqueue(id);
    } else {
      active.wait.set(delay, [this, id] { enqueue(id); });
    }
  }
  dispatch();
}

void CheckRunner::stop(JobId id, StopReason reason) {
  Active& active = *active_.at(id);
  if (active.stop_reason) return;
  active.stop_reason = reason;
  active.stop_source.request_stop();
  if (active.on_worker) return;
  active.wait.cancel();
  queue_.withdraw(id, active.job.route.lane);
  enqueue(id);
}

void CheckRunner::finish(JobId id, Outcome outcome) {
  const std::unique_ptr<Active> active = std::move(active_.at(id));
  active_.erase(id);
  // A check that reached its verdict before the stop arrived keeps it.
  if (outcome.result.error && active->stop_reason == StopReason::timeout) {
    const double limit = seconds_of(active->job.timeout.value_or(Duration::zero()));
    outcome.result.error = {.kind = ErrorKind::timeout,
                            .message = fmt::format("the check did not finish within its timeout of {}s", limit)};
  }
  outcome.cancelled = outcome.result.error && active->stop_reason == StopReason::cancelled;
  active->job.on_finish(id, std::move(outcome));
}

}  // namespace driftd
