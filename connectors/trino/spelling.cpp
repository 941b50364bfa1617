#include "connectors/trino/spelling.h"

#include <fmt/format.h>

namespace driftd::trino {
namespace {

std::string text_cast(const std::string& value) { return fmt::format("CAST({} AS varchar)", value); }

// For a text that has a decimal point.
std::string without_zeros(const std::string& text) { return fmt::format("rtrim(rtrim({}, '0'), '.')", text); }

// A double that would not convert to 32 bits stays as it is.
std::string double_of(const PlannedColumn& planned) {
  const std::string& value = planned.column.expression;
  if (planned.rule.form != Form::float32 || planned.column.kind == Kind::float32) return value;
  return fmt::format("IF(abs({0}) BETWEEN 1e-37 AND 3.4e38, CAST(CAST({0} AS real) AS double), {0})", value);
}

// A cast to varchar keeps only seven digits of a real. Those of format() read back as the same float.
std::string float_text(const PlannedColumn& planned) {
  const bool single = planned.rule.form == Form::float32;
  const std::string value = double_of(planned);
  const std::string digits =
      single ? fmt::format("IF(CAST({0} AS real) = {0}, format('%s', CAST({0} AS real)), format('%s', {0}))", value)
             : fmt::format("format('%s', {})", value);
  const std::string plain = without_zeros(text_cast(fmt::format("CAST({} AS decimal(38,22))", digits)));
  const std::string scientific = fmt::format("{} || format('e%+03d', CAST(split_part({}, 'E', 2) AS integer))",
                                             without_zeros(fmt::format("split_part({}, 'E', 1)", digits)), digits);
  return fmt::format(
      "CASE WHEN {0} = 0 THEN '0' WHEN abs({0}) >= 1e-4 AND abs({0}) < {1} THEN {2} WHEN strpos({3}, 'E') > 0 THEN {4} "
      "WHEN {0} IS NOT NULL THEN {3} END",
      value, single && !planned.rule.hashed_like_numeric ? "1e6" : "1e15", plain, digits, scientific);
}

// Trino counts a year 0, and signs the years outside 0 to 9999.
std::string with_era(const std::string& moment, const std::string& text) {
  return fmt::format(R"(IF(year({0}) BETWEEN 1 AND 9999, {1}, )"
                     R"(format('%04d', IF(year({0}) > 0, year({0}), 1 - year({0}))) || )"
                     R"(substr({1}, strpos(substr({1}, 2), '-') + 1) || IF(year({0}) > 0, '', ' BC')))",
                     moment, text);
}

std::string temporal_text(const PlannedColumn& planned) {
  const auto& [column, rule] = planned;
  if (rule.origin.shift != nullptr) {
    // The expression lists the zone's changes of offset, and is too long to repeat.
    PlannedColumn moved = planned;
    moved.column.expression = "driftd_moved";
    moved.rule.origin.shift = nullptr;
    return fmt::format("transform(ARRAY[{}], driftd_moved -> {})[1]", in_own_method(column.expression),
                       temporal_text(moved));
  }
  std::string value = in_utc(column);
  int digits = column.fraction_digits.value_or(0);
  const int kept = std::min(digits, rule.fraction_digits);
  if (kept < digits && rule.origin.cut == Cut::rounded && column.kind == Kind::timestamp) {
    value = fmt::format("CAST({} AS timestamp({}))", value, kept);
    digits = kept;
  }
  std::string text = text_cast(value);  // It has exactly that many digits.
  if (kept < digits) text = fmt::format("substr({0}, 1, length({0}) - {1})", text, digits - kept);
  if (digits > 0) text = without_zeros(text);
  return column.kind == Kind::time ? text : with_era(value, text);
}

}  // namespace

std::string in_own_method(const std::string& value) {
  return fmt::format("transform(ARRAY[0], driftd_unused -> {})[1]", value);
}

std::string hex_of(const std::string& bytes) { return fmt::format("lower(to_hex({}))", bytes); }

std::string in_utc(const Column& column) {
  if (!column.zoned) return column.expression;
  return fmt::format("CAST(({}) AT TIME ZONE '+00:00' AS {}({}))", column.expression,
                     column.kind == Kind::time ? "time" : "timestamp", column.fraction_digits.value_or(0));
}

std::string value_text(const PlannedColumn& planned) {
  const auto& [column, rule] = planned;
  const std::string text = text_cast(column.expression);
  switch (column.kind) {
    case Kind::decimal:
      return column.type.ends_with(",0)") || column.type.ends_with(", 0)") ? text : without_zeros(text);
    case Kind::float32:
    case Kind::float64:
      return float_text(planned);
    case Kind::date:
      return with_era(column.expression,
                      rule.form == Form::timestamp ? fmt::format("({} || ' 00:00:00')", text) : text);
    case Kind::timestamp:
    case Kind::time:
      return temporal_text(planned);
    default:
      return rule.padded && !column.padded ? fmt::format("rtrim({}, ' ')", text) : text;
  }
}

// Adding zero turns -0 into 0. Every NaN gives the same bits.
std::string float_bits(const PlannedColumn& planned) {
  return hex_of(fmt::format("to_ieee754_64({} + 0e0)", double_of(planned)));
}

}  // namespace driftd::trino
