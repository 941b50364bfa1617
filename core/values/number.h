#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/values/value.h"

namespace driftd {

// An exact number of any size, with one representation for each value.
struct Decimal {
  enum class Class : std::uint8_t { finite, infinite, nan };

  Class kind = Class::finite;
  bool negative = false;
  std::string digits;  // No zero at either end, so empty for zero.
  int exponent = 0;    // The value is digits * 10^exponent.
};

[[nodiscard]] std::optional<Decimal> parse_decimal(std::string_view text);
// A whole double gives its exact value, and any other the shortest decimal that reads back as it.
[[nodiscard]] std::optional<Decimal> to_decimal(const Value& value);
void append_decimal(const Decimal& number, std::string& out);

// The whole of `text` as a plain integer.
[[nodiscard]] std::optional<std::int64_t> parse_integer(std::string_view text);
// The number that up to 127 binary digits spell, after any zeros.
[[nodiscard]] std::optional<Int128> parse_bits(std::string_view text);

// The nearest double, or the nearest 32-bit float when `single`. Nothing when that would overflow, or
// would change an integer.
[[nodiscard]] std::optional<double> to_float(const Value& value, bool single);
// The shortest text that reads back as the same float, laid out as PostgreSQL does.
void append_float(double number, bool single, std::string& out);
// The same digits without an exponent.
void append_plain_float(double number, bool single, std::string& out);
[[nodiscard]] double round_to_digits(double number, int significant_digits);

[[nodiscard]] std::optional<bool> parse_boolean_word(std::string_view text);

}  // namespace driftd
