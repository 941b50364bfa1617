#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/config.h"
#include "core/history_store.h"
#include "daemon/scheduler/agenda.h"
#include "daemon/scheduler/check_runner.h"
#include "daemon/scheduler/connections.h"
#include "daemon/service/publisher.h"

namespace driftd {

// The comparisons under `serve`: starts each when the agenda says so, keeps its ledger, and publishes its results.
// Use from the loop's thread. Requests for a name that is not configured are ignored.
class Fleet {
 public:
  Fleet(EventLoop& loop, const Clock& clock, const Audience& audience);

  [[nodiscard]] const Connections& connections() const { return connections_; }

  // An unchanged comparison carries on. A changed one starts its schedule again, and keeps its verdict and ledger
  // only if it still compares the same thing.
  void configure(const Config& config, Connections connections);
  // Takes what the history holds, except where something newer has happened.
  void restore(const std::vector<SavedState>& states);

  // Starts what is due, and sets a timer for what comes next.
  void wake();
  void run_now(const std::string& name);
  // Unset resumes.
  void pause(const std::string& name, std::optional<Instant> until);
  // Cancels every check and starts no more. Calls `then` once they have ended and their ledgers are recorded.
  void stop(EventLoop::Task then);

 private:
  struct Member {
    ComparisonConfig config;
    std::string fingerprint;
    std::shared_ptr<Ledger> ledger;
    std::optional<JobId> job;
    bool outdated = false;  // The running check began under an earlier configuration.
    bool ever_checked = false;
    bool ever_paused = false;
  };

  void drop_all_but(const std::vector<ComparisonConfig>& comparisons);
  void reconfigure(const ComparisonConfig& comparison, std::string fingerprint);
  void restore(Member& member, const SavedState& saved);
  void start(const Agenda::Due& due);
  void conclude(Member& member, Request request, Outcome outcome);
  void apply_pause(const std::string& name, std::optional<Instant> until);
  void show_next_run(const std::string& name);
  // Null once a reload has removed the comparison.
  [[nodiscard]] Member* owner(const std::string& name, JobId job);

  const Clock& clock_;
  Audience audience_;
  Connections connections_;
  Agenda agenda_;
  CheckRunner runner_;
  Timer alarm_;
  std::map<std::string, Member> members_;
  EventLoop::Task after_stop_;
};

}  // namespace driftd
