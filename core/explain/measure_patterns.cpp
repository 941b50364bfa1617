// The patterns of numbers and of times.
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "core/explain/pattern.h"
#include "core/values/number.h"

namespace driftd {
namespace {

constexpr std::size_t kDoubleDigits = 17;
constexpr std::size_t kFloatDigits = 9;
constexpr std::size_t kLongNumber = 12;  // With this many digits, zeros before the point may be lost digits too.
constexpr std::int64_t kQuarterHour = 900;
constexpr std::int64_t kFarthestZone = 14 * 3600;

struct Number {
  Decimal exact;
  double near = 0;
};

std::optional<Number> finite_number(std::string_view text) {
  auto exact = parse_decimal(text);
  double near = 0;
  if (!exact || exact->kind != Decimal::Class::finite ||
      std::from_chars(text.begin(), text.end(), near).ec != std::errc{}) {
    return std::nullopt;
  }
  return Number{std::move(*exact), near};
}

// In at most that many digits, or in all of them.
bool spells(const Number& number, double value, std::size_t digits) {
  return number.exact.digits.size() <= digits || to_decimal(value).value_or(Decimal{}).digits == number.exact.digits;
}

std::optional<std::int32_t> overflowed_bits(const Number& source, const Number& copy) {
  if (source.exact.negative || !copy.exact.negative || source.exact.exponent < 0) return std::nullopt;
  for (const int bits : {8, 16, 24, 32, 64}) {
    const double span = std::ldexp(1, bits);
    if (source.near >= span / 2 && std::abs(source.near - copy.near - span) <= span * 1e-15) return bits;
  }
  return std::nullopt;
}

std::optional<Match> rounding_of(const Number& source, const Number& copy) {
  const bool zero = copy.exact.digits.empty();
  const int place = copy.exact.digits.size() >= kLongNumber ? copy.exact.exponent : std::min(copy.exact.exponent, 0);
  if (source.exact.exponent >= place || (!zero && source.exact.negative != copy.exact.negative)) return std::nullopt;
  const double unit = std::pow(10.0, zero ? 0 : place);
  const double lost = std::abs(source.near) - std::abs(copy.near);
  if (lost >= unit || -lost > (unit / 2) + (std::abs(source.near) * 1e-15)) return std::nullopt;
  return zero ? Match{Pattern::rounded_to_zero} : Match{Pattern::fewer_decimals, std::max(-place, 0)};
}

std::optional<std::int32_t> coarser_unit(Moment source, Moment copy) {
  for (int digits = 0; digits < kMaxFractionDigits; ++digits) {
    if (copy == truncated(source, digits) || copy == rounded(source, digits)) return digits;
  }
  const auto cut_to = [&](std::int64_t unit) { return copy == Moment{floor_divide(source.seconds, unit) * unit}; };
  if (cut_to(60)) return kWholeMinutes;
  return cut_to(kSecondsPerDay) ? std::optional(kWholeDays) : std::nullopt;
}

std::optional<std::int32_t> zone_offset(const Rule& rule, Moment source, Moment copy) {
  std::int64_t offset = floor_divide(copy.seconds - source.seconds + (kQuarterHour / 2), kQuarterHour) * kQuarterHour;
  if (!same_at_precision({source.seconds + offset, source.nanos}, copy, rule.fraction_digits)) return std::nullopt;
  if (rule.form == Form::time && std::abs(offset) > kSecondsPerDay / 2)
    offset += offset < 0 ? kSecondsPerDay : -kSecondsPerDay;
  const bool fits = rule.form == Form::date ? std::abs(offset) == kSecondsPerDay : std::abs(offset) <= kFarthestZone;
  return offset != 0 && fits ? std::optional(static_cast<std::int32_t>(offset)) : std::nullopt;
}

}  // namespace

std::optional<Match> match_of_numbers(std::string_view source, std::string_view copy) {
  const auto from = finite_number(source);
  const auto to = from ? finite_number(copy) : std::nullopt;
  if (!from || !to) return std::nullopt;
  if (from->exact.digits == to->exact.digits && from->exact.negative == to->exact.negative) {
    const int power = to->exact.exponent - from->exact.exponent;
    return power == 0 ? Match{Pattern::respelt} : Match{Pattern::scaled, power};
  }
  if (const auto bits = overflowed_bits(*from, *to)) return Match{Pattern::signed_overflow, *bits};
  if (from->near == to->near)
    return spells(*to, to->near, kDoubleDigits) ? Match{Pattern::through_float, 64} : Match{Pattern::near_miss};
  const double single = std::abs(from->near) < 1e38 ? static_cast<double>(static_cast<float>(from->near)) : 0;
  if (single != 0 && single == to->near && to->exact.digits.size() > kFloatDigits - 2)
    return Match{Pattern::through_float, 32};
  if (const auto rounding = rounding_of(*from, *to)) return rounding;
  const double apart = std::abs(from->near - to->near);
  return apart < std::max(1.0, std::abs(from->near) * 1e-6) ? Match{Pattern::near_miss} : Match{};
}

std::optional<Match> match_of_times(const Rule& rule, std::string_view source, std::string_view copy) {
  const auto read = rule.form == Form::time ? to_time_of_day : to_moment;
  const auto from = read(Text{source});
  const auto to = from ? read(Text{copy}) : std::nullopt;
  if (!from || !to) return std::nullopt;
  if (!from->finite() || !to->finite()) return Match{};
  if (*from == *to) return Match{Pattern::respelt};
  if (const auto offset = zone_offset(rule, *from, *to)) return Match{Pattern::time_shift, *offset};
  if (const auto unit = coarser_unit(*from, *to)) return Match{Pattern::coarser_time, *unit};
  return std::abs(from->seconds - to->seconds) < 60 ? Match{Pattern::near_miss} : Match{};
}

}  // namespace driftd
