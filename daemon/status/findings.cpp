#include "daemon/status/findings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

namespace driftd {

std::string findings_of(const CheckResult& result) {
  std::vector<std::string> parts;
  for (const DriftKind kind : kDriftKinds) {
    if (result.drift[kind] > 0) parts.push_back(fmt::format("{} {}", result.drift[kind], name_of(kind)));
  }
  if (result.drift_tolerated > 0) parts.push_back(fmt::format("{} tolerated", result.drift_tolerated));
  if (result.rows_pending > 0) parts.push_back(fmt::format("{} pending", result.rows_pending));
  if (result.lagging && result.replication_lag) {
    parts.push_back(fmt::format("{:.0f} s behind", seconds_of(*result.replication_lag)));
  }
  if (result.lost_table) {
    parts.emplace_back("the target lacks the table");
  } else if (!result.lost_columns.empty()) {
    parts.push_back(fmt::format("lost columns ({})", fmt::join(result.lost_columns, ", ")));
  }
  for (const RuleOutcome& outcome : result.checks) {
    if (!outcome.passed) parts.push_back(fmt::format("{} failed on the {}", outcome.name, outcome.side));
  }
  if (result.error) parts.push_back(result.error->message);
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace driftd
