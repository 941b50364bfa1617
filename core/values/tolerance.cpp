#include "core/values/tolerance.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>
#include <vector>

#include "core/values/number.h"
#include "core/values/temporal.h"
#include "core/values/text.h"

namespace driftd {
namespace {

using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;

// Numbers whose last digits lie further apart than this are taken to differ.
constexpr int kMostPlaces = 2000;
constexpr std::string_view kWhiteSpace = " \t\n\v\f\r";

Integer power_of_ten(int exponent) { return pow(Integer(10), static_cast<unsigned>(exponent)); }

// In units of 10^exponent.
Integer units_of(const Decimal& number, int exponent) {
  if (number.digits.empty()) return 0;
  const Integer units = Integer(number.digits) * power_of_ten(number.exponent - exponent);
  return number.negative ? -units : units;
}

}  // namespace

bool numbers_within(const Tolerance& tolerance, std::string_view a, std::string_view b) {
  const auto first = parse_decimal(a);
  const auto second = parse_decimal(b);
  if (!first || !second || first->kind != Decimal::Class::finite || second->kind != Decimal::Class::finite)
    return false;
  const Decimal absolute = to_decimal(tolerance.absolute).value_or(Decimal{});
  const Decimal relative = to_decimal(tolerance.relative).value_or(Decimal{});
  const auto [least, most] = std::minmax({first->exponent, second->exponent, absolute.exponent});
  if (std::int64_t{most} - least > kMostPlaces) return false;
  const Integer x = units_of(*first, least);
  const Integer y = units_of(*second, least);
  const Integer gap = abs(x - y);
  const int places = std::min(relative.exponent, 0);
  return gap <= units_of(absolute, least) ||
         gap * power_of_ten(-places) <= units_of(relative, places) * (abs(x) > abs(y) ? abs(x) : abs(y));
}

bool times_within(const Tolerance& tolerance, Moment a, Moment b) {
  const auto [early, late] = std::minmax(a, b);
  const Int128 gap = ((Int128{late.seconds} - early.seconds) * kNanosPerSecond) + late.nanos - early.nanos;
  return gap <= std::chrono::nanoseconds(tolerance.time).count();
}

Value tidied(const Tolerance& tolerance, const Value& value, std::string& scratch) {
  const auto* spelt = std::get_if<Text>(&value);
  if (spelt == nullptr) return value;
  std::string_view text = spelt->data;
  if (tolerance.trim) {
    text = text.substr(0, text.find_last_not_of(kWhiteSpace) + 1);
    text.remove_prefix(std::min(text.find_first_not_of(kWhiteSpace), text.size()));
  }
  if (tolerance.empty_is_null && text.empty()) return {};
  if (!tolerance.ignore_case) return Text{text};
  scratch = case_folded(text);
  return Text{scratch};
}

std::string in_words(const Tolerance& tolerance) {
  std::vector<std::string> words;
  if (tolerance.absolute > 0) words.push_back(fmt::format("within {}", tolerance.absolute));
  if (tolerance.relative > 0) words.push_back(fmt::format("within {} of its size", tolerance.relative));
  if (tolerance.of_times()) words.push_back(fmt::format("within {} s", seconds_of(tolerance.time)));
  if (tolerance.ignore_case) words.emplace_back("ignoring case");
  if (tolerance.trim) words.emplace_back("trimmed");
  if (tolerance.empty_is_null) words.emplace_back("empty text as NULL");
  return fmt::to_string(fmt::join(words, ", "));
}

}  // namespace driftd
