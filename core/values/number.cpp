#include "core/values/number.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "core/values/text.h"

namespace driftd {
namespace {

constexpr std::int64_t kMaxExponent = 1'000'000;
constexpr int kMaxZerosSpelt = 400;  // Enough for any double.

template <typename Number>
std::optional<Number> parse_whole(std::string_view text) {
  Number number{};
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  if (failure != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

template <typename... Arguments>
std::string spell(Arguments... arguments) {
  std::array<char, 330> buffer;  // NOLINT(*-member-init): holds any double in fixed notation.
  return {buffer.data(), std::to_chars(buffer.begin(), buffer.end(), arguments...).ptr};
}

Decimal normalised(Decimal number) {
  const auto length = number.digits.find_last_not_of('0') + 1;
  if (length == 0) return {};
  number.exponent += static_cast<int>(number.digits.size() - length);
  number.digits.resize(length);
  number.digits.erase(0, number.digits.find_first_not_of('0'));
  return number;
}

Decimal from_scaled(Scaled number) {
  Decimal decimal{.negative = number.units < 0, .exponent = -number.scale};
  const auto narrow = static_cast<std::int64_t>(number.units);
  decimal.digits = narrow == number.units ? spell(narrow) : fmt::to_string(number.units);
  if (decimal.negative) decimal.digits.erase(0, 1);
  return normalised(std::move(decimal));
}

std::optional<double> narrowed(double number, bool single) {
  if (!single) return number;
  const auto narrow = static_cast<float>(number);
  if (std::isinf(narrow) && !std::isinf(number)) return std::nullopt;
  return narrow;
}

std::string scientific(double number, bool single) {
  constexpr auto kFormat = std::chars_format::scientific;
  return single ? spell(static_cast<float>(number), kFormat) : spell(number, kFormat);
}

}  // namespace

std::optional<Int128> parse_bits(std::string_view text) {
  if (text.empty()) return std::nullopt;
  Int128 number = 0;
  for (const char digit : text) {
    if ((digit != '0' && digit != '1') || (number >> 126U) != 0) return std::nullopt;
    number = (number * 2) + (digit - '0');
  }
  return number;
}

std::optional<std::int64_t> parse_integer(std::string_view text) { return parse_whole<std::int64_t>(text); }

std::optional<Decimal> parse_decimal(std::string_view text) {
  text = trimmed(text);
  Decimal number{.negative = consume(text, "\u2212") || consume_minus(text)};
  if (same_ignoring_case(text, "nan")) return Decimal{.kind = Decimal::Class::nan};
  if (same_ignoring_case(text, "inf") || same_ignoring_case(text, "infinity")) {
    number.kind = Decimal::Class::infinite;
    return number;
  }
  number.digits = consume_digits(text);
  const auto fraction = consume(text, ".") ? consume_digits(text) : std::string_view();
  number.digits += fraction;
  std::int64_t exponent = 0;
  if (consume(text, "e")) {
    const bool negative = consume_minus(text);
    const auto magnitude = parse_integer(consume_digits(text));
    if (!magnitude || *magnitude > kMaxExponent) return std::nullopt;
    exponent = negative ? -*magnitude : *magnitude;
  }
  if (number.digits.empty() || !text.empty() || std::ssize(number.digits) > kMaxExponent) return std::nullopt;
  number.exponent = static_cast<int>(exponent - std::ssize(fraction));
  return normalised(std::move(number));
}

std::optional<Decimal> to_decimal(const Value& value) {
  if (const auto* scaled = std::get_if<Scaled>(&value)) return from_scaled(*scaled);
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return from_scaled({*integer, 0});
  if (const auto* text = std::get_if<Text>(&value)) return parse_decimal(text->data);
  if (const auto* real = std::get_if<double>(&value)) {
    return parse_decimal(std::trunc(*real) == *real ? spell(*real, std::chars_format::fixed, 0) : spell(*real));
  }
  return std::nullopt;
}

void append_decimal(const Decimal& number, std::string& out) {
  if (number.negative) out += '-';
  const auto whole_digits = std::ssize(number.digits) + number.exponent;
  if (number.kind != Decimal::Class::finite) {
    out += number.kind == Decimal::Class::nan ? "NaN" : "Infinity";
  } else if (number.digits.empty()) {
    out += '0';
  } else if (number.exponent > kMaxZerosSpelt || whole_digits < -kMaxZerosSpelt) {
    out += fmt::format("{}e{}", number.digits, number.exponent);
  } else if (number.exponent >= 0) {
    out.append(number.digits).append(static_cast<std::size_t>(number.exponent), '0');
  } else if (whole_digits <= 0) {
    out.append("0.").append(static_cast<std::size_t>(-whole_digits), '0').append(number.digits);
  } else {
    const auto point = static_cast<std::size_t>(whole_digits);
    out.append(number.digits, 0, point).append(".").append(number.digits, point);
  }
}

std::optional<double> to_float(const Value& value, bool single) {
  if (const auto* real = std::get_if<double>(&value)) return narrowed(*real, single);
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    const double real = single ? static_cast<double>(static_cast<float>(*integer)) : static_cast<double>(*integer);
    return static_cast<Int128>(real) == *integer ? std::optional(real) : std::nullopt;
  }
  const auto decimal = to_decimal(value);
  if (!decimal) return std::nullopt;
  std::string text;
  append_decimal(*decimal, text);
  const auto real = single ? std::optional<double>(parse_whole<float>(text)) : parse_whole<double>(text);
  const bool underflows = !real && std::ssize(decimal->digits) + decimal->exponent < 0;
  return underflows ? 0.0 : real;
}

void append_plain_float(double number, bool single, std::string& out) {
  append_decimal(parse_decimal(scientific(number, single)).value_or(Decimal{}), out);
}

void append_float(double number, bool single, std::string& out) {
  const std::string spelt = scientific(number, single);
  const Decimal decimal = parse_decimal(spelt).value_or(Decimal{});
  const auto magnitude = std::ssize(decimal.digits) + decimal.exponent - 1;
  const int plain_below = single ? std::numeric_limits<float>::digits10 : std::numeric_limits<double>::digits10;
  if (magnitude >= -4 && magnitude < plain_below) {
    append_decimal(decimal, out);
  } else {
    out += spelt;
  }
}

double round_to_digits(double number, int significant_digits) {
  if (significant_digits >= std::numeric_limits<double>::max_digits10) return number;
  return parse_whole<double>(spell(number, std::chars_format::scientific, significant_digits - 1)).value_or(number);
}

std::optional<bool> parse_boolean_word(std::string_view text) {
  const auto is = [word = trimmed(text)](std::string_view other) { return same_ignoring_case(word, other); };
  if (is("true") || is("t") || is("yes") || is("y") || is("on")) return true;
  if (is("false") || is("f") || is("no") || is("n") || is("off")) return false;
  return std::nullopt;
}

}  // namespace driftd
