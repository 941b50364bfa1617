#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/clock.h"
#include "core/result.h"

namespace driftd {

// Since the process began to watch a comparison.
struct RunTotals {
  std::map<std::pair<Mode, State>, std::uint64_t> runs;
  Duration duration{};
  std::uint64_t rows_checked = 0;
};

struct ComparisonStatus {
  std::shared_ptr<const CheckResult> result;  // Never null: its state is `unknown` before the first check.
  std::optional<Instant> next_run;
  std::optional<Instant> paused_until;
  Instant added_at{};
  std::optional<Duration> stale_after;  // How old `verified_through` may get. Unset: never stale.
  RunTotals totals;
  bool leader = true;      // This daemon checks it. If not, the result is another's, read from the history.
  std::string checked_by;  // The host of that other daemon. Empty when there is none.

  [[nodiscard]] bool is_paused(Instant now) const { return paused_until && *paused_until > now; }
  // A comparison that was never verified ages from when it was added.
  [[nodiscard]] bool is_stale(Instant now) const {
    return stale_after && now - result->verified_through.value_or(added_at) > *stale_after;
  }
};

// The latest news of each comparison, as immutable snapshots. Safe to use from any thread, and never blocks for long.
// Changes to a comparison that is not on the board are ignored.
class StatusBoard {
 public:
  using Snapshot = std::shared_ptr<const ComparisonStatus>;

  // `clock` must outlive the board.
  explicit StatusBoard(const Clock& clock) : clock_(clock) {}

  // For a comparison that is there already, changes only `stale_after`. Remove it first to start afresh.
  void add(const std::string& name, std::optional<Duration> stale_after);
  void remove(const std::string& name);

  // Shows the result and counts it as a run. Unless it `scanned`, its `rows_checked` repeat an earlier run's.
  void publish_run(std::shared_ptr<const CheckResult> result, bool scanned = true);
  // Shows the result of a follow-up look, or one from the history.
  void publish_look(std::shared_ptr<const CheckResult> result);
  void set_checker(const std::string& name, bool leader, const std::string& other_host);
  void set_next_run(const std::string& name, std::optional<Instant> when);
  void set_paused_until(const std::string& name, std::optional<Instant> when);

  // Null when there is no such comparison.
  [[nodiscard]] Snapshot find(const std::string& name) const;
  // Ordered by name.
  [[nodiscard]] std::vector<Snapshot> all() const;
  [[nodiscard]] Instant now() const { return clock_.now(); }

 private:
  void change(const std::string& name, const std::function<void(ComparisonStatus&)>& edit);

  const Clock& clock_;
  mutable std::mutex mutex_;
  std::map<std::string, Snapshot> comparisons_;
};

}  // namespace driftd
