#pragma once

#include <cstddef>
#include <cstdint>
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
  // Answers inquire(), on the recorder's thread. The news reflects the changes that are numbered up to `stored`.
  std::function<void(News, std::int64_t stored)> on_news;
  std::function<void(WriteOutcome, std::size_t count)> on_write;
  std::function<void(const std::string&)> on_warning;  // For the log: once when trouble begins, once when it ends.
};

// What a daemon stores beside a result or a ledger.
struct Tenure {
  Term term;
  std::optional<Instant> next_run;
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

  // The writer's name, which is unique to the recorder.
  [[nodiscard]] const std::string& name() const;
  // Asks for news, and tries until there is an answer. Ask again only after it.
  void inquire(Inquiry inquiry);
  // Whether an attempt to use the store has ever failed.
  [[nodiscard]] bool has_failed() const;
  // Waits until the first `on_news` has returned or the first attempt has failed, and returns whether it was the
  // former. Throws NewerHistory.
  bool await_news(Duration patience);

  // The connections that specs name from now on.
  void set_connections(const std::vector<ConnectionSpec>& connections);

  // `ledger` is from save_ledger(), and is stored together with the result. Unset leaves the stored one.
  void record_run(const ComparisonSpec& spec, std::shared_ptr<const CheckResult> result,
                  std::optional<std::string> ledger = {}, Tenure tenure = {});
  // As record_run(), but adds no run.
  void record_look(const ComparisonSpec& spec, std::shared_ptr<const CheckResult> result,
                   std::optional<std::string> ledger = {}, Tenure tenure = {});
  // For the latest result, judged anew just now.
  void record_review(const ComparisonSpec& spec, std::shared_ptr<const CheckResult> result, Tenure tenure);
  // For a change without a result. Returns its number, which grows with each.
  std::int64_t change(const std::string& comparison, StateChange change);
  // Gives up every lease, once all that was recorded is stored.
  void leave();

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
