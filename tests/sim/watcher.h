#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <string>

#include "tests/sim/world.h"

namespace driftd::sim {

using Drift = std::map<std::string, DriftKind>;

inline Drift drift_of(const CheckResult& result) {
  Drift drift;
  for (const DriftKey& key : result.drift_keys) drift[key.key.at(0).text] = key.kind;
  return drift;
}

// Runs one comparison in a world, as `serve` or `run` would.
class Watcher {
 public:
  Watcher(World& world, ComparisonSpec comparison) : spec(std::move(comparison)), world_(world) {}

  // One check. It is dropped after `most_steps`, as in a crash.
  std::optional<CheckResult> check(Request request, std::int64_t most_steps = -1) {
    options.request = request;
    options.seed = static_cast<std::uint64_t>(world_.below(1 << 30));
    Check running(spec, world_.opener(), ledger_, world_.clock, options, {});
    while (const auto wake = running.advance()) {
      if (--most_steps == 0) return std::nullopt;
      world_.advance_to(*wake);
    }
    next_look_ = running.next_look();
    latest = running.result();
    if (latest.error) next_run_ = world_.clock.now() + std::chrono::seconds(1);
    on_result(latest);
    return latest;
  }

  // Follows the schedule for that long.
  void watch(Duration period) {
    const Instant end = world_.clock.now() + period;
    while (true) {
      const bool follow_up = next_look_ && *next_look_ < next_run_;
      world_.advance_to(std::min(end, follow_up ? *next_look_ : next_run_));
      if (world_.clock.now() >= end) return;
      if (!follow_up) next_run_ = world_.clock.now() + schedule;
      const bool crashes = restarts && world_.below(100) == 0;
      check(follow_up ? Request::follow_up : Request::scheduled, crashes ? 1 + world_.below(8) : -1);
      if (crashes) restart();
    }
  }

  void restart() { restart(saved()); }
  void restart(std::string_view from) {
    ledger_ = load_ledger(from);
    next_run_ = world_.clock.now();
    next_look_.reset();
  }
  [[nodiscard]] std::string saved() const { return save_ledger(*ledger_); }

  ComparisonSpec spec;
  CheckOptions options{.unattended = true, .chunk_duration = std::chrono::milliseconds(20), .concurrent = false};
  Duration schedule = std::chrono::seconds(30);
  bool restarts = false;
  std::function<void(const CheckResult&)> on_result = [](const CheckResult&) {};
  CheckResult latest;

 private:
  World& world_;
  std::shared_ptr<Ledger> ledger_ = new_ledger();
  Instant next_run_;
  std::optional<Instant> next_look_;
};

}  // namespace driftd::sim
