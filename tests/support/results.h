#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "core/result.h"

// Made-up results for the tests of what stores and publishes them. Each takes no time, so it also ends at `second`.
namespace driftd::sample {

inline Instant at(int second) {
  return std::chrono::sys_days(std::chrono::year(2026) / 1 / 1) + std::chrono::seconds(second);
}

inline CheckResult in_state(State state, int second, const std::string& name = "orders") {
  CheckResult result{.comparison = name, .state = state, .lagging = state == State::lagging, .started_at = at(second)};
  if (state == State::in_sync) result.verified_through = at(second);
  if (state == State::error) result.error = Failure{ErrorKind::connection, "connection refused"};
  return result;
}

inline CheckResult in_sync(int second, const std::string& name = "orders") {
  return in_state(State::in_sync, second, name);
}

inline CheckResult missing(const std::vector<int>& ids, int second, const std::string& name = "orders") {
  CheckResult result = in_state(State::drift, second, name);
  result.drift[DriftKind::missing] = ids.size();
  for (const int id : ids) {
    result.drift_keys.push_back({{{KeyPart::Type::integer, std::to_string(id)}}, DriftKind::missing, at(second)});
  }
  return result;
}

// Every field is set, and no two alike.
inline CheckResult everything() {
  using namespace std::chrono_literals;
  CheckResult result{.comparison = "it's \"orders\" $1 ü",
                     .state = State::error,
                     .mode = Mode::incremental,
                     .error = Failure{ErrorKind::timeout, "too slow"},
                     .drift_keys = {{{{KeyPart::Type::integer, "18446744073709551615"},
                                      {KeyPart::Type::integer, "-9223372036854775808"},
                                      {KeyPart::Type::text, std::string("a\0\n'", 4)},
                                      {}},
                                     DriftKind::duplicate,
                                     at(1)}},
                     .lost_columns = {"note"},
                     .lagging = true,
                     .rows_checked = 11,
                     .rows_compared = 12,
                     .rows_in_flight = 13,
                     .rows_pending = 14,
                     .segments_scanned = 15,
                     .candidates_before_recheck = 16,
                     .started_at = at(5) + 7us,
                     .duration = 1234567us,
                     .cutoff = at(3),
                     .verified_through = at(2),
                     .replication_lag = 250ms};
  for (std::uint64_t rows = 1; const DriftKind kind : kDriftKinds) result.drift[kind] = rows++;
  return result;
}

inline std::shared_ptr<const CheckResult> shared(CheckResult result) {
  return std::make_shared<const CheckResult>(std::move(result));
}

}  // namespace driftd::sample
