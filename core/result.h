#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/clock.h"
#include "core/drift.h"
#include "core/error.h"
#include "core/explain/explanation.h"
#include "core/inspect/inspection.h"

namespace driftd {

// Strongest first.
enum class State : std::uint8_t { error, drift, lagging, pending, in_sync, unknown };
enum class Mode : std::uint8_t { full, incremental, sample };

inline constexpr std::array kStates{State::error,   State::drift,   State::lagging,
                                    State::pending, State::in_sync, State::unknown};

[[nodiscard]] std::string_view name_of(State state);
[[nodiscard]] std::string_view name_of(Mode mode);

struct DriftKey {
  std::vector<KeyPart> key;
  DriftKind kind = DriftKind::changed;
  Instant first_seen{};
  std::vector<std::string> columns;  // Those that differ in a changed row.
  // A hash of the key and both rows, the same in every process. Guesses can be tried against it, so it is for the
  // history alone. Empty until the rows have been read again after an upgrade.
  std::string print;
  bool acknowledged = false;

  bool operator==(const DriftKey&) const = default;
};

// The share of all keys, on either side, that have drifted.
struct Estimate {
  std::uint64_t sampled = 0;
  std::uint64_t drifted = 0;
  int confidence = 95;  // Per cent.
  double low = 0;       // Wilson's interval, from 0 to 1.
  double high = 1;

  bool operator==(const Estimate&) const = default;
};

struct Failure {
  ErrorKind kind = ErrorKind::internal;
  std::string message;

  bool operator==(const Failure&) const = default;
};

// What one check found. Drift is all that is known now, so a failed check still carries the drift of earlier ones.
struct CheckResult {
  std::string comparison;
  State state = State::unknown;
  Mode mode = Mode::full;
  std::optional<Failure> error;

  DriftCounts drift;
  std::vector<DriftKey> drift_keys;       // At most `max_drift_keys`.
  std::vector<std::string> lost_columns;  // Source columns that the target lacks.
  bool lost_table = false;                // The target lacks the table, and so every column.
  bool lagging = false;                   // The fence is overdue, whatever outranks that.
  std::uint64_t drift_tolerated = 0;      // The part of `drift` that the gates let pass.
  std::vector<std::string> gate_notes;    // What was tolerated and why, or which threshold was passed.

  Explanation explanation;
  std::vector<SchemaChange> schema_changes;
  std::vector<StatisticsDiff> statistics;  // On request.
  std::vector<RuleOutcome> checks;
  std::optional<Estimate> estimate;  // In Mode::sample.

  std::uint64_t rows_checked = 0;    // Source rows covered by a checksum.
  std::uint64_t rows_compared = 0;   // Keys compared value by value.
  std::uint64_t rows_in_flight = 0;  // Fresh or hot.
  std::uint64_t rows_pending = 0;    // Suspects that await their evidence.
  std::uint64_t segments_scanned = 0;
  std::uint64_t candidates_before_recheck = 0;

  Instant started_at{};
  Duration duration{};
  std::optional<Instant> cutoff;
  std::optional<Instant> verified_through;
  std::optional<Duration> replication_lag;  // Set when there is a fence.

  // Whether there is something to alert on.
  [[nodiscard]] bool has_drift() const {
    return drift.total() > drift_tolerated || !lost_columns.empty() ||
           std::ranges::any_of(checks, [](const RuleOutcome& outcome) { return !outcome.passed; });
  }
  bool operator==(const CheckResult&) const = default;
};

}  // namespace driftd
