#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/clock.h"
#include "core/error.h"
#include "core/result.h"

namespace driftd {

// What a comparison needs to carry on after a restart.
struct SavedState {
  std::string comparison;
  std::string fingerprint;  // Of the configuration under which `result` was found.
  std::optional<CheckResult> result;
  std::string ledger;  // From save_ledger(). Empty: none.
  std::optional<Instant> paused_until;
};

// Changes to a SavedState. What is unset stays as it is stored.
struct StateChange {
  std::shared_ptr<const CheckResult> result;
  std::string fingerprint;  // Stored with `result`.
  std::optional<std::string> ledger;
  std::optional<std::optional<Instant>> paused_until;
};

// A result that opens and resolves incidents and drifted keys.
struct Finding {
  std::int64_t sequence = 0;  // Above zero, and higher than that of the writer's earlier findings.
  std::shared_ptr<const CheckResult> result;
  bool is_run = true;  // False for a follow-up look, which is not listed among the runs.
};

struct HistoryBatch {
  std::string writer;  // Unique to the process.
  Instant written_at{};
  std::vector<Finding> findings;
  std::map<std::string, StateChange> states;  // By comparison.
};

// A period of drift, of lag or of failing checks. Those of different kinds may overlap.
struct Incident {
  std::string comparison;
  std::string kind;  // The name of State::drift, State::lagging or State::error.
  Instant opened_at{};
  std::optional<Instant> resolved_at;
  std::uint64_t peak_rows = 0;
  std::string detail;  // The first error, or the lost columns.

  bool operator==(const Incident&) const = default;
};

// A period in which one key was drifted.
struct DriftedKey {
  std::string comparison;
  std::string key_json;
  std::string kind;
  Instant first_seen{};
  std::optional<Instant> resolved_at;

  bool operator==(const DriftedKey&) const = default;
};

struct HistoryQuery {
  std::vector<std::string> comparisons;  // Empty: all.
  std::optional<Instant> since;          // Runs that began, and periods that were still open, at or after it.
  std::optional<Instant> before;         // Whatever began before it.
  std::size_t limit = 20;
};

// The store was written by a later driftd. Nothing in it was changed.
class NewerHistory : public Error {
 public:
  explicit NewerHistory(const std::string& message) : Error(ErrorKind::config, message) {}
};

// Past results and each comparison's latest state. Use from one thread at a time; several processes may share a store.
// Every call is bounded in time, and throws Error on failure or stop. After a failure, open the store again.
class HistoryStore {
 public:
  virtual ~HistoryStore() = default;

  // All or nothing. A finding that its writer has stored already is skipped, so a retry doubles nothing.
  virtual void write(const HistoryBatch& batch, const std::stop_token& stop) = 0;
  // Deletes some of what ended before `cutoff`, and returns whether more may be left.
  virtual bool prune(Instant cutoff, const std::stop_token& stop) = 0;

  [[nodiscard]] virtual std::vector<SavedState> states(const std::stop_token& stop) = 0;
  // These three list the newest first. Runs come without their keys.
  [[nodiscard]] virtual std::vector<CheckResult> runs(const HistoryQuery& query, const std::stop_token& stop) = 0;
  [[nodiscard]] virtual std::vector<Incident> incidents(const HistoryQuery& query, const std::stop_token& stop) = 0;
  [[nodiscard]] virtual std::vector<DriftedKey> keys(const HistoryQuery& query, const std::stop_token& stop) = 0;
};

// Throws Error, or NewerHistory. Safe to call from any thread.
using HistoryOpener = std::function<std::unique_ptr<HistoryStore>(const std::stop_token&)>;

}  // namespace driftd
