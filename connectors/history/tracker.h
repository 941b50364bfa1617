#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "connectors/history/database.h"
#include "core/result.h"

namespace driftd::history {

// Opens and resolves incidents and drifted keys, within one transaction that writes.
class Tracker {
 public:
  // `execute` must outlive the tracker, which is then given results of `comparisons` only.
  Tracker(const Execute& execute, const Params& comparisons);

  // Give it each comparison's results in order. The same result twice changes nothing.
  void follow(const CheckResult& result, Instant now);

 private:
  struct OpenIncident {
    std::int64_t id = 0;
    std::int64_t peak_rows = 0;
  };

  void follow_incident(const CheckResult& result, State kind, bool present, Instant now);
  void follow_keys(const CheckResult& result, Instant now);

  const Execute& execute_;
  std::map<std::pair<std::string, std::string>, OpenIncident> open_;  // By comparison and kind.
  std::set<std::string> with_open_keys_;
};

}  // namespace driftd::history
