#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/clock.h"
#include "core/history_store.h"
#include "core/result.h"
#include "core/spec.h"
#include "daemon/history/write_outcome.h"

namespace driftd {

// The callbacks are optional. They are called from any thread, never under the recorder's lock, and must not throw.
struct RecorderOptions {
  Duration retention = std::chrono::days(90);
  std::size_t buffer_bytes = std::size_t{16} << 20U;  // Past it, the oldest unwritten runs are dropped.
  Duration retry_delay = std::chrono::seconds(1);
  // Called once, on the recorder's thread, when the store is first read. That may be long after the start, so apply
  // each state only to a comparison that has not been checked, paused or resumed since.
  std::function<void(std::vector<SavedState>)> on_restore;
  std::function<void(WriteOutcome, std::size_t count)> on_write;
  std::function<void(const std::string&)> on_warning;  // For the log: once when trouble begins, once when it ends.
};

// Writes to the history on its own thread, so that a store that is down, hung or full delays no check.
// Safe to use from any thread. Only the calls that take a `patience`, and runs(), wait.
class HistoryRecorder {
 public:
  // Begins to open the store. `clock` must outlive the recorder.
  HistoryRecorder(HistoryOpener open, const Clock& clock, RecorderOptions options);
  // Abandons what is unwritten, at once: flush() first.
  ~HistoryRecorder();
  HistoryRecorder(const HistoryRecorder&) = delete;
  HistoryRecorder& operator=(const HistoryRecorder&) = delete;

  // Waits until `on_restore` has returned or the first attempt has failed, and returns whether it was the former.
  // Throws NewerHistory.
  bool await_restore(Duration patience);

  // The connections that specs name from now on.
  void set_connections(const std::vector<ConnectionSpec>& connections);

  // `ledger` is from save_ledger(), and is stored together with the result. Unset leaves the stored one.
  void record_run(const ComparisonSpec& spec, std::shared_ptr<const CheckResult> result,
                  std::optional<std::string> ledger = {});
  // As record_run(), but adds no run.
  void record_look(const ComparisonSpec& spec, std::shared_ptr<const CheckResult> result,
                   std::optional<std::string> ledger = {});
  void save_checkpoint(const std::string& comparison, std::string ledger);
  void save_pause(const std::string& comparison, std::optional<Instant> until);

  // Waits until all that was recorded so far is stored, or an attempt to store it fails. Returns whether it is stored.
  bool flush(Duration patience);

  // Reads on a connection of its own, after a short flush. Throws Error.
  [[nodiscard]] std::vector<CheckResult> runs(const HistoryQuery& query, const std::stop_token& stop);

 private:
  class Writer;

  HistoryOpener open_;
  std::timed_mutex reading_;
  std::unique_ptr<Writer> writer_;
};

}  // namespace driftd
