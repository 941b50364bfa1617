#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/clock.h"
#include "core/error.h"
#include "core/gates.h"
#include "core/inspect/inspection.h"
#include "core/values/tolerance.h"

namespace driftd {

enum class HashScheme : std::uint8_t { native, md5, sha256 };

struct RecheckSpec {
  Duration delay = std::chrono::seconds(60);
  int rounds = 1;

  bool operator==(const RecheckSpec&) const = default;
};

enum class FenceKind : std::uint8_t { automatic, none, standby, subscription, slot, heartbeat, gtid };

struct FenceSpec {
  FenceKind kind = FenceKind::automatic;
  std::string name;          // The slot.
  std::string table;         // The heartbeat table at the source.
  std::string target_table;  // The heartbeat table at the target; empty when it has the same name.
  std::string column;        // The heartbeat's timestamp or counter.
  bool ordered = false;      // The pipeline applies changes in commit order, which makes a weak fence exact.

  bool operator==(const FenceSpec&) const = default;
};

// The loader that writes the copy.
enum class Preset : std::uint8_t { automatic, none, fivetran, airbyte, debezium, peerdb, stitch };

// The user's SQL for one side.
struct Shape {
  std::string query;  // In place of the table.
  std::string where;
  std::map<std::string, std::string> expressions;  // By the name of the column that each replaces or adds.

  bool operator==(const Shape&) const = default;
};

struct SampleSpec {
  std::uint64_t rows = 0;
  int confidence = 95;  // 90, 95 or 99 per cent.

  bool operator==(const SampleSpec&) const = default;
};

struct StatisticsSpec {
  double shift_threshold = 0.15;

  bool operator==(const StatisticsSpec&) const = default;
};

// What to check.
struct ComparisonSpec {
  std::string name;
  std::string source = "source";  // Names of connections.
  std::string target = "target";
  std::string source_table;
  std::string target_table;
  std::vector<std::string> primary_key;                     // Empty: the source's.
  std::optional<std::vector<std::string>> compare_columns;  // Unset: all of the source's.
  std::vector<std::string> exclude_columns;
  std::string watermark_column;
  Duration grace{};
  Duration overlap = std::chrono::minutes(5);  // How far an incremental run reaches back for late commits.
  std::optional<RecheckSpec> recheck;          // Unset: the defaults under `run`, and none under `serve`.
  FenceSpec fence;
  Duration max_lag = std::chrono::minutes(15);
  Duration full_sweep = std::chrono::hours(1);
  std::size_t segment_fanout = 16;
  std::size_t leaf_size = 5000;
  std::size_t max_drift_keys = 10000;
  int float_precision = 17;
  std::optional<HashScheme> hash;  // Unset: the fastest that both sides compute correctly.
  bool show_keys = true;
  std::map<std::string, std::string> column_map;  // From the source's name to the target's.
  std::string where;                              // For both sides.
  Shape source_shape;
  Shape target_shape;
  std::map<std::string, Tolerance> tolerance;  // By the source's name. "*" stands for the other columns.
  Preset preset = Preset::automatic;
  std::string soft_delete;  // The target's rows for which this holds count as absent.
  bool show_values = false;
  Gates gates;
  std::optional<SampleSpec> sample;
  std::optional<StatisticsSpec> statistics;
  std::vector<CheckRule> checks;
  std::size_t max_value_rows = 100;  // Drifted rows whose values a result holds.
  std::string parent;                // The comparison with `tables` or several targets that this was expanded from.
  bool from_pattern = false;         // The target may lack the table, which is drift, and any declared key will do.
  bool guessed_watermark = false;    // The plan guesses one. It only makes runs incremental: no row is fresh.
  std::string unlisted;              // Why the pattern's tables could not be listed. Every check fails with this.
  ErrorKind unlisted_kind = ErrorKind::schema;
  std::size_t siblings = 1;  // Comparisons of this source table under one `target` list, this one included.

  bool operator==(const ComparisonSpec&) const = default;
};

struct Timeouts {
  Duration connect = std::chrono::seconds(10);
  Duration lock = std::chrono::seconds(2);
  Duration query = std::chrono::minutes(15);

  bool operator==(const Timeouts&) const = default;
};

// A daily period, in minutes after midnight. It runs past midnight when `end` is not after `begin`.
struct DailyWindow {
  std::chrono::minutes begin{};
  std::chrono::minutes end{};
  std::string timezone = "UTC";

  bool operator==(const DailyWindow&) const = default;
};

enum class Driver : std::uint8_t { postgres, duckdb, sqlite, mysql, files, trino, snowflake };

// How to reach a database, and how much may be asked of it.
struct ConnectionSpec {
  std::string name;
  Driver driver = Driver::postgres;
  // The driver's own keys. PostgreSQL: `dsn`, `dsn_file`, `password_file` and libpq's. Embedded engines: `path`.
  // They may hold secrets.
  std::map<std::string, std::string> settings;
  std::size_t max_connections = 4;
  std::optional<double> max_duty;          // In (0, 1]. Unset: 0.1 under `serve`. `run` is never throttled.
  std::vector<DailyWindow> sweep_windows;  // When `serve` may sweep. Empty: always.
  Timeouts timeouts;
  std::string timezone;  // Of its timestamps without a zone. Empty: UTC.

  bool operator==(const ConnectionSpec&) const = default;
};

}  // namespace driftd
