#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/clock.h"
#include "core/values/value.h"

// Dates, times and intervals. Each is read in the ISO 8601 and SQL spellings, and written as PostgreSQL writes it.
namespace driftd {

inline constexpr std::int64_t kSecondsPerDay = 86'400;
inline constexpr std::int64_t kNanosPerSecond = 1'000'000'000;
inline constexpr int kMaxFractionDigits = 9;

[[nodiscard]] constexpr std::int64_t floor_divide(std::int64_t a, std::int64_t b) {
  return (a / b) - (a % b < 0 ? 1 : 0);
}

// The moment that lies `count` units after 1970.
[[nodiscard]] constexpr Moment moment_from(std::int64_t count, std::int64_t units_per_second) {
  const std::int64_t rest = count % units_per_second;
  return {floor_divide(count, units_per_second),
          (rest < 0 ? rest + units_per_second : rest) * (kNanosPerSecond / units_per_second)};
}

[[nodiscard]] constexpr Moment moment_from(Instant instant) {
  return moment_from(instant.time_since_epoch().count(), Duration::period::den);
}

// A date or a timestamp. One without a zone is UTC.
[[nodiscard]] std::optional<Moment> to_moment(const Value& value);
// Whether the value is the text of a timestamp that states its zone.
[[nodiscard]] bool has_offset(const Value& value);
// A time of day, as a moment of the first day. One with a zone is moved to UTC.
[[nodiscard]] std::optional<Moment> to_time_of_day(const Value& value);

[[nodiscard]] Moment truncated(Moment moment, int fraction_digits);
[[nodiscard]] Moment rounded(Moment moment, int fraction_digits);
// Whether one of the two is the other, truncated or rounded to that many digits.
[[nodiscard]] bool same_at_precision(Moment a, Moment b, int fraction_digits);

// With `bare_date`, midnight is written as a date alone.
void append_timestamp(Moment moment, bool bare_date, std::string& out);
void append_time_of_day(Moment moment, std::string& out);

// Appends the normal spelling of an interval, which keeps months, days and time apart. False when it is none.
[[nodiscard]] bool append_interval(std::string_view text, std::string& out);

}  // namespace driftd
