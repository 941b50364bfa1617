#pragma once

#include <cstdint>
#include <limits>
#include <string_view>
#include <variant>

namespace driftd {

__extension__ using Int128 = __int128;

struct Null {};

// UTF-8, which may spell a value of any type.
struct Text {
  std::string_view data;
};

struct Bytes {
  std::string_view data;
};

// units / 10^scale
struct Scaled {
  Int128 units = 0;
  int scale = 0;
};

// A date or timestamp, counted from 1970 in UTC.
struct Moment {
  static constexpr std::int64_t kInfinity = std::numeric_limits<std::int64_t>::max();

  std::int64_t seconds = 0;  // Plus or minus kInfinity for the infinite dates.
  std::int64_t nanos = 0;    // From 0 to 999,999,999.

  [[nodiscard]] bool finite() const { return seconds != kInfinity && seconds != -kInfinity; }
  auto operator<=>(const Moment&) const = default;
};

// One cell as an engine delivers it. It borrows its text.
using Value = std::variant<Null, std::int64_t, double, Scaled, Moment, Text, Bytes>;

[[nodiscard]] inline bool is_null(const Value& value) { return std::holds_alternative<Null>(value); }

}  // namespace driftd
