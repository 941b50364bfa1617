#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/clock.h"
#include "core/error.h"
#include "daemon/history/write_outcome.h"
#include "daemon/status/board.h"

namespace driftd {

struct ConnectionCounts {
  std::optional<bool> up;  // Unset until it is first used.
  std::uint64_t queries = 0;
  Duration query_time{};
  Duration throttled{};
  std::map<ErrorKind, std::uint64_t> errors;
};

struct DaemonCounts {
  Instant started_at{};
  bool reload_successful = true;
  std::map<WriteOutcome, std::uint64_t> history_writes;
};

// All that a page is made from, as of one moment.
struct MetricsSnapshot {
  Instant now{};
  std::string version;
  std::vector<StatusBoard::Snapshot> comparisons;
  std::map<std::string, ConnectionCounts> connections;
  DaemonCounts daemon;
};

// Prometheus text of the verdicts alone, for a process that ends after one run.
[[nodiscard]] std::string verdict_series(const MetricsSnapshot& snapshot);
// Prometheus text of the verdicts, schedules, counters and the process.
[[nodiscard]] std::string all_series(const MetricsSnapshot& snapshot);

}  // namespace driftd
