#pragma once

#include <stop_token>

#include "connectors/sql/alarm.h"
#include "core/clock.h"

namespace driftd {

// The time limit of a query that takes many requests. Give token() to each. When one throws, cancel the query on the
// server under a short Deadline without a stop, and call throw_if_passed() to learn whether a timeout was the cause.
class Deadline {
 public:
  Deadline(Duration limit, const std::stop_token& stop) : alarm_(limit, stop, [this] { source_.request_stop(); }) {}

  // Stopped on a stop, or once the limit has passed.
  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }
  // Throws the Error of a stop or a timeout, if there was one.
  void throw_if_passed() const { alarm_.throw_if_rang(); }

 private:
  std::stop_source source_;
  Alarm alarm_;
};

// Waits that long. Throws Error of kind `cancelled` on a stop.
void pause_for(Duration length, const std::stop_token& stop);

}  // namespace driftd
