#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "config/config.h"
#include "core/check.h"
#include "core/clock.h"
#include "core/error.h"

namespace driftd {

// How old `verified_through` may be before the comparison counts as stale.
[[nodiscard]] Duration stale_after(const ComparisonConfig& comparison, Instant now);

// When a comparison that is taken up is due, given what the history says of it. Nothing: as at a daemon's start.
// An interval runs once at that start, unless another daemon has run it since. A cron line owes its firings since then.
[[nodiscard]] std::optional<Instant> inherited_run(const Schedule& schedule, Instant configured_at,
                                                   Instant last_finished, std::optional<Instant> next_run);

// What is due and when. It has no thread and no timer, and names must be those of listed comparisons.
// A comparison never overlaps itself, and the runs that it missed merge into one.
class Agenda {
 public:
  struct Due {
    std::string name;
    Request request = Request::scheduled;

    bool operator==(const Due&) const = default;
  };

  struct Ending {
    std::optional<ErrorKind> failure;
    std::optional<Instant> next_look;
    bool has_indexed_watermark = false;
  };

  explicit Agenda(const Clock& clock) : clock_(clock) {}

  // Lists new comparisons and restarts the schedule of changed ones, which stay paused or running. An interval runs
  // once at the start, and those starts are spread.
  void add(const std::vector<ComparisonConfig>& comparisons);
  // Goes on with the schedule of another daemon, unless its own would run sooner.
  void take_over(const std::string& name, Instant next_run, bool has_suspects);
  void remove(const std::string& name);

  // Each counts as running until finish() or abandon().
  [[nodiscard]] std::vector<Due> take_due();
  // Returns the delay when the failure will be retried, and nothing when the result stands.
  std::optional<Duration> finish(const std::string& name, const Ending& ending);
  // The check was cancelled, so it is owed again.
  void abandon(const std::string& name);

  // A sweep as soon as the comparison is neither running nor paused.
  void request_sweep(const std::string& name);
  // A time that has passed resumes.
  void pause_until(const std::string& name, Instant until);

  // Whether a check of it is running, requested, or waiting for another try.
  [[nodiscard]] bool is_busy(const std::string& name) const;
  // When take_due() next has something.
  [[nodiscard]] std::optional<Instant> next_due() const;
  // The comparison's next run, follow-ups aside.
  [[nodiscard]] Instant next_run(const std::string& name) const;

 private:
  struct Owed {
    Request request;
    Instant at;
  };
  struct Entry {
    Schedule schedule;
    Duration full_sweep{};
    int retries = 0;

    Instant slot{};  // The schedule's next time.
    Instant started_at{};
    Instant paused_until{};
    std::optional<Request> running;
    std::optional<Owed> owed;  // A retry or an abandoned check. The schedule waits for it.
    std::optional<Instant> follow_up;
    bool sweep_requested = false;
    int failures = 0;
    Instant listed_at{};  // Its place in `by_time_`.

    [[nodiscard]] Instant next_run() const;
    [[nodiscard]] Instant next_check() const;
    [[nodiscard]] Request start(Instant now);
    [[nodiscard]] std::optional<Duration> end(const Ending& ending, Instant now);
  };

  void update(const std::string& name, const std::function<void(Entry&)>& change);
  void follow_clock_back(Duration step);

  const Clock& clock_;
  Instant last_seen_{};
  std::map<std::string, Entry> entries_;
  std::set<std::pair<Instant, std::string>> by_time_;  // All that are not running.
};

}  // namespace driftd
