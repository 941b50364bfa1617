#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "core/clock.h"
#include "core/result.h"
#include "core/spec.h"

namespace driftd {

struct Ledger;
class SharedPasses;
struct TablePair;

// Connects, describes both tables and binds the fence. Throws Error.
using Opener = std::function<TablePair(const ComparisonSpec&, const std::stop_token&)>;

// What a comparison remembers between checks: suspects, confirmed keys and the position of an unfinished sweep.
// One check at a time may use it. A check discards whatever a change of configuration or schema has outdated.
[[nodiscard]] std::shared_ptr<Ledger> new_ledger();
// UTF-8 text without NUL, secrets or row values. Call between steps of a check, never during one.
[[nodiscard]] std::string save_ledger(const Ledger& ledger);
// Throws Error when the text is not a saved ledger.
[[nodiscard]] std::shared_ptr<Ledger> load_ledger(std::string_view saved);

// Lets the checks of one source table against several targets scan it once. Safe to share between threads.
[[nodiscard]] std::shared_ptr<SharedPasses> new_shared_passes();

enum class Request : std::uint8_t {
  sweep,      // Every row.
  scheduled,  // A sweep when one is due or unfinished, else an incremental run.
  follow_up,  // Only the suspects; see Check::next_look.
};

struct Progress {
  enum class Stage : std::uint8_t { checksum, narrow, compare, confirm };

  Stage stage = Stage::checksum;
  double fraction = 0;  // Of this stage, from 0 to 1.
};

struct CheckOptions {
  Request request = Request::sweep;
  // Under `serve`: keep to the load budget, work in short steps, and leave long waits to later checks.
  bool unattended = false;
  std::uint64_t seed = 0;                            // Draw a new one for each check.
  std::function<void(const Progress&)> on_progress;  // Optional. Called from any thread.
  Duration chunk_duration = std::chrono::milliseconds(500);
  std::size_t max_suspects = 20000;             // Keys tracked one by one, unless `max_drift_keys` is higher.
  bool concurrent = true;                       // Read both sides at once.
  std::vector<Ack> acks;                        // Of this comparison. Expired ones are ignored.
  std::shared_ptr<SharedPasses> shared_passes;  // Optional.
};

// One check of one comparison, done in steps so that waiting holds no thread and no connection.
// It may move between threads, but only one may use it at a time.
class Check {
 public:
  Check(ComparisonSpec spec, Opener opener, std::shared_ptr<Ledger> ledger, const Clock& clock, CheckOptions options,
        std::stop_token stop);
  ~Check();
  Check(const Check&) = delete;
  Check& operator=(const Check&) = delete;

  // Does the next step, blocking on the databases. Returns when to call again, which may be now, or nothing once
  // the result is ready. Never throws: a failure or a stop ends the check with State::error. After a stop, call it
  // once more without waiting.
  [[nodiscard]] std::optional<Instant> advance();

  // The rest are for a finished check.
  [[nodiscard]] const CheckResult& result() const;
  // False when it only looked at the suspects. The result then repeats the figures of the last scan.
  [[nodiscard]] bool scanned() const;
  // When a Request::follow_up would bring the suspects nearer to a verdict. Only for unattended checks.
  [[nodiscard]] std::optional<Instant> next_look() const;
  // Whether the watermark has an index that makes incremental runs cheap. False when the check failed to plan.
  [[nodiscard]] bool has_indexed_watermark() const;

 private:
  class Stages;
  std::unique_ptr<Stages> stages_;
};

// How a comparison would be checked, in words for a person.
struct PlanSummary {
  struct Column {
    std::string name;
    std::string source_type;
    std::string target_type;
    std::string compared_as;
  };

  std::vector<std::string> key;  // Empty when the rows are compared as multisets.
  std::vector<Column> columns;   // The key's first.
  std::vector<std::string> lost_columns;
  std::string hashing;
  std::string buckets;
  std::string evidence;  // What tells lag from drift.
  std::vector<std::string> warnings;
  std::vector<std::string> shaping;  // Filters, expressions and loaders' columns.
};

// Connects and plans without scanning. Throws Error.
[[nodiscard]] PlanSummary summarise_plan(const ComparisonSpec& spec, const Opener& opener, const std::stop_token& stop);

}  // namespace driftd
