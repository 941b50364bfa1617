#pragma once

#include <bitset>
#include <chrono>
#include <string>
#include <string_view>

#include "core/clock.h"

namespace driftd {

// A five-field cron line in a time zone.
//
// When the clocks change, a time that is skipped fires at the change, and a time that is repeated fires once.
// A line that names every hour just follows the clock, so its firings stay evenly spaced.
class Cron {
 public:
  // Throws Error naming the bad field or zone, or when the line never fires.
  Cron(std::string_view line, std::string timezone);

  // The first firing later than `after`.
  [[nodiscard]] Instant next_after(Instant after) const;

  bool operator==(const Cron&) const = default;

 private:
  using Field = std::bitset<64>;

  [[nodiscard]] bool matches(std::chrono::local_days day) const;
  [[nodiscard]] std::chrono::local_seconds first_match_from(std::chrono::local_seconds from) const;

  std::string timezone_;
  Field minutes_, hours_, days_, months_, weekdays_;
  bool either_day_ = false;  // Both day fields are restricted, so one match is enough.
};

// Throws Error unless `name` is in the IANA time zone database.
void require_timezone(std::string_view name);

}  // namespace driftd
