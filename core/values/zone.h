#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/values/value.h"

namespace driftd {

// Turns what the clocks of one time zone show into what those of another show. A time that the first zone repeats is
// taken as its second occurrence. The years 1 and 9999, and all beyond, stand for "always" and "never" and stay put.
class ZoneShift {
 public:
  // From `begin` on, until the next step, a time moves by `seconds`.
  struct Step {
    std::int64_t begin = 0;
    std::int64_t seconds = 0;
  };

  static constexpr std::int64_t kFirstMoved = -62'104'060'800;  // The year 2.
  static constexpr std::int64_t kFirstListed = 0;               // 1970
  static constexpr std::int64_t kEndOfListed = 2'524'608'000;   // 2050
  static constexpr std::int64_t kEndOfMoved = 253'370'764'800;  // 9999

  // By IANA names, with an empty one for UTC. Null for one zone. The result lives as long as the process.
  [[nodiscard]] static const ZoneShift* between(const std::string& from, const std::string& to);

  ZoneShift(const std::chrono::time_zone* from, const std::chrono::time_zone* to);

  [[nodiscard]] Moment operator()(Moment time) const;
  // The times that are moved to this one. From UTC, a repeated time has two, and a skipped one has none.
  [[nodiscard]] std::vector<Moment> preimages(Moment moved) const;
  // What the first zone shows at this time of the second: the earliest and the latest way to read it.
  [[nodiscard]] std::array<Moment, 2> readings(Moment moved) const;
  // The shortest period that holds every moved time of this one.
  [[nodiscard]] std::pair<Moment, Moment> covering(Moment first, Moment last) const;
  // From kFirstListed to kEndOfListed.
  [[nodiscard]] std::span<const Step> steps() const { return steps_; }

 private:
  [[nodiscard]] std::int64_t seconds_at(std::int64_t time) const;

  const std::chrono::time_zone* from_;
  const std::chrono::time_zone* to_;
  std::vector<Step> steps_;
};

}  // namespace driftd
