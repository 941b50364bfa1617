#pragma once

#include <bitset>
#include <string>
#include <string_view>

#include "core/clock.h"

namespace driftd {

// A five-field cron line in a time zone.
class Cron {
 public:
  // Throws Error naming the bad field or zone, or when the line never fires.
  Cron(std::string_view line, std::string timezone);

  // The first firing later than `after`.
  [[nodiscard]] Instant next_after(Instant after) const;

  bool operator==(const Cron&) const = default;

 private:
  std::string timezone_;
};

}  // namespace driftd
