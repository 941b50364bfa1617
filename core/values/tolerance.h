#pragma once

#include <string>
#include <string_view>

#include "core/clock.h"
#include "core/values/value.h"

namespace driftd {

// What a user lets pass in one column. Each bound is inclusive.
struct Tolerance {
  double absolute = 0;
  double relative = 0;  // A share of the larger magnitude.
  Duration time{};
  bool ignore_case = false;
  bool trim = false;
  bool empty_is_null = false;

  [[nodiscard]] bool of_numbers() const { return absolute > 0 || relative > 0; }
  [[nodiscard]] bool of_times() const { return time > Duration::zero(); }
  [[nodiscard]] bool of_texts() const { return ignore_case || trim || empty_is_null; }
  bool operator==(const Tolerance&) const = default;
};

// Whether two texts spell finite numbers within either bound. The arithmetic is exact.
[[nodiscard]] bool numbers_within(const Tolerance& tolerance, std::string_view a, std::string_view b);
[[nodiscard]] bool times_within(const Tolerance& tolerance, Moment a, Moment b);
// The value after the rules for texts. It may borrow `scratch`.
[[nodiscard]] Value tidied(const Tolerance& tolerance, const Value& value, std::string& scratch);

// Such as "within 0.01, ignoring case". Two tolerances have the same words only when they are equal.
[[nodiscard]] std::string in_words(const Tolerance& tolerance);

}  // namespace driftd
