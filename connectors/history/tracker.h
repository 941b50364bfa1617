#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "connectors/history/database.h"
#include "core/result.h"

namespace driftd::history {

// Opens and resolves incidents and drifted keys, within one transaction that writes.
class Tracker {
 public:
  // `execute` must outlive the tracker.
  explicit Tracker(const Execute& execute);

  // Give it each comparison's results in order. The same result twice changes nothing.
  void follow(const CheckResult& result);

 private:
  struct OpenIncident {
    std::int64_t id = 0;
    std::int64_t peak_rows = 0;
  };

  void follow_incident(const CheckResult& result, State kind, bool present);
  void follow_keys(const CheckResult& result);

  const Execute& execute_;
  std::map<std::pair<std::string, std::string>, OpenIncident> open_;  // By comparison and kind.
};

}  // namespace driftd::history
