#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/clock.h"
#include "core/error.h"

namespace driftd {

// Strongest first.
enum class State : std::uint8_t { error, drift, lagging, pending, in_sync, unknown };
enum class Mode : std::uint8_t { full, incremental };
enum class DriftKind : std::uint8_t { missing, extra, changed, duplicate };

inline constexpr std::array kStates{State::error,   State::drift,   State::lagging,
                                    State::pending, State::in_sync, State::unknown};
inline constexpr std::array kDriftKinds{DriftKind::missing, DriftKind::extra, DriftKind::changed, DriftKind::duplicate};

[[nodiscard]] std::string_view name_of(State state);
[[nodiscard]] std::string_view name_of(Mode mode);
[[nodiscard]] std::string_view name_of(DriftKind kind);

// Rows for each kind of drift.
class DriftCounts {
 public:
  [[nodiscard]] std::uint64_t& operator[](DriftKind kind) { return rows_.at(static_cast<std::size_t>(kind)); }
  [[nodiscard]] std::uint64_t operator[](DriftKind kind) const { return rows_.at(static_cast<std::size_t>(kind)); }
  [[nodiscard]] std::uint64_t total() const { return std::accumulate(rows_.begin(), rows_.end(), std::uint64_t{0}); }
  bool operator==(const DriftCounts&) const = default;

 private:
  std::array<std::uint64_t, kDriftKinds.size()> rows_{};
};

// One column of a key, as it is shown.
struct KeyPart {
  enum class Type : std::uint8_t { null, integer, text };

  Type type = Type::null;
  std::string text;  // An integer's digits fit 64 bits, signed or not. Text may be invalid UTF-8.

  bool operator==(const KeyPart&) const = default;
};

struct DriftKey {
  std::vector<KeyPart> key;
  DriftKind kind = DriftKind::changed;
  Instant first_seen{};

  bool operator==(const DriftKey&) const = default;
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
  bool lagging = false;                   // The fence is overdue, whatever outranks that.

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

  [[nodiscard]] bool has_drift() const { return drift.total() > 0 || !lost_columns.empty(); }
  bool operator==(const CheckResult&) const = default;
};

}  // namespace driftd
