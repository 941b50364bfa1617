#include "connectors/mysql/spelling.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/mysql/dialect.h"

namespace driftd::mysql {
namespace {

constexpr int kFractionDigits = 6;
constexpr int kAlwaysSpelt = 128;  // An eighth of the least max_allowed_packet.

std::string bytes_of(const std::string& value) { return fmt::format("CAST({} AS BINARY)", value); }
std::string utf8_of(const std::string& value) { return fmt::format("CONVERT({} USING utf8mb4)", value); }
std::string unparsed(const std::string& text) { return fmt::format("CONCAT(x'FF', {})", text); }

// Of a text that has a point. Bytes are trimmed in a third of the time that characters take.
std::string without_idle_fraction(const std::string& text) {
  return fmt::format("TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM {}))", bytes_of(text));
}

std::string float_text(const PlannedColumn& planned) {
  const auto& [column, rule] = planned;
  std::string value = column.expression;
  if (rule.form == Form::float32 && column.kind != Kind::float32)
    value = fmt::format("IF(ABS({0}) BETWEEN 1e-37 AND 3.4e38, CAST({0} AS FLOAT) + 0e0, {0})", value);
  // A point is a header of 9 bytes and its coordinates, least significant byte first. No other function gives bits.
  std::string bits =
      fmt::format("LOWER(HEX(REVERSE(SUBSTRING({}, 10, 8))))", bytes_of(fmt::format("POINT({} + 0e0, 0)", value)));
  if (rule.hashed_as != Form::text) return bits;
  // The server cuts the longest texts short.
  return fmt::format("IF(CAST({0} AS CHAR) + 0e0 = {0}, CAST({0} AS CHAR), CONCAT('?', {1}))", column.expression, bits);
}

// A DATETIME(6) or TIME(6), cut to the rule's precision.
std::string cut_text(const PlannedColumn& planned, std::string value) {
  const int digits = planned.rule.fraction_digits;
  if (planned.column.fraction_digits.value_or(0) <= digits) return without_idle_fraction(value);
  if (planned.rule.origin.cut == Cut::rounded) {
    const std::string half = "5" + std::string(static_cast<std::size_t>(kFractionDigits - 1 - digits), '0');
    value = fmt::format("IF({0} < '9999-12-31 23:59:59', {0} + INTERVAL {1} MICROSECOND, {0})", value, half);
  }
  return without_idle_fraction(fmt::format("LEFT({0}, LOCATE('.', {0}) + {1})", value, digits));
}

// The year 0 is 1 BC. A date such as 0000-00-00 or 2023-02-31 is no day at all.
std::string moment_text(const PlannedColumn& planned) {
  const auto& [column, rule] = planned;
  const std::string& value = column.expression;
  const std::string full = fmt::format("CAST({} AS DATETIME(6))", value);
  const std::string stored = column.kind == Kind::date ? bytes_of(value) : without_idle_fraction(full);
  const std::string text = rule.form == Form::date ? stored : cut_text(planned, full);
  return fmt::format(
      "IF(DAYOFMONTH({0}) BETWEEN 1 AND DAYOFMONTH(LAST_DAY({0})), "
      "IF(YEAR({0}) > 0, {1}, CONCAT('0001', SUBSTRING({1}, 5), ' BC')), {2})",
      value, text, unparsed(stored));
}

// A TIME is an interval of up to 838 hours either way, which need not be a time of day.
std::string time_text(const PlannedColumn& planned) {
  const std::string full = fmt::format("CAST({} AS TIME(6))", planned.column.expression);
  if (planned.rule.form != Form::time) return without_idle_fraction(full);
  return fmt::format("IF({} BETWEEN TIME '00:00:00' AND TIME '24:00:00', {}, {})", full, cut_text(planned, full),
                     unparsed(without_idle_fraction(full)));
}

std::string binary_text(const PlannedColumn& planned) {
  const std::string& value = planned.column.expression;
  const std::string hex = fmt::format("LOWER(HEX({}))", value);
  if (planned.rule.form != Form::uuid) return planned.rule.form == Form::bytes ? value : unparsed(value);
  return fmt::format(
      "IF(LENGTH({}) = 16, INSERT(INSERT(INSERT(INSERT({}, 9, 0, '-'), 14, 0, '-'), 19, 0, '-'), 24, 0, '-'), {})",
      value, hex, unparsed(value));
}

// Adding zero drops the padding of ZEROFILL.
std::string spelt(const PlannedColumn& planned) {
  const auto& [column, rule] = planned;
  const std::string& value = column.expression;
  // Their text could be the other side's and mean something else, as with {} or 101. So it is made to match none.
  if (rule.origin.document || rule.origin.bits) return fmt::format("CONCAT('?', {})", utf8_of(value));
  switch (column.kind) {
    case Kind::boolean:
    case Kind::integer:
      return value + " + 0";
    case Kind::decimal:
      return column.whole ? value + " + 0" : without_idle_fraction(value + " + 0.0");
    case Kind::float32:
    case Kind::float64:
      return float_text(planned);
    case Kind::date:
    case Kind::timestamp:
      return moment_text(planned);
    case Kind::time:
      return time_text(planned);
    case Kind::bytes:
      return binary_text(planned);
    default:
      break;
  }
  std::string text = utf8_of(value);
  if (rule.padded && !column.padded) text = fmt::format("RTRIM({})", text);
  return rule.form == Form::uuid && !rule.array ? fmt::format("LOWER({})", text) : text;
}

// A function whose result would pass max_allowed_packet gives NULL, and no error. And MariaDB's REPLACE moves the rest
// of the text for each mark that it escapes, so that one megabyte can take minutes.
std::string cannot_be_spelt(const PlannedColumn& planned) {
  const std::string& value = planned.column.expression;
  std::string too_long = fmt::format("LENGTH({}) > @@max_allowed_packet DIV 8", value);
  if (planned.rule.hashed_as != Form::text) return too_long;
  return fmt::format(R"({0} OR 0 /*M! + 1 */ AND LENGTH({1}) > 32768 AND )"
                     R"(LENGTH(SUBSTRING_INDEX(SUBSTRING_INDEX({2}, '|', 200), '\\', 200)) < LENGTH({1}))",
                     too_long, value, bytes_of(value));
}

std::string short_text(const PlannedColumn& planned) {
  const std::string text = bytes_of(spelt(planned));
  return planned.rule.form == Form::bytes ? bytes_of(fmt::format("LOWER(HEX({}))", text)) : text;
}

// A stored column prints all the digits that it declares. Against its own kind, a date that is no day can match only
// itself, so the costly test for one is left out.
std::string quick_text(const PlannedColumn& planned) {
  const auto& [column, rule] = planned;
  const bool uncut = column.fraction_digits.value_or(0) <= rule.fraction_digits;
  const bool moment = (column.kind == Kind::date && rule.hashed_as == Form::date) ||
                      (column.kind == Kind::timestamp && rule.hashed_as == Form::timestamp && uncut);
  const auto scale = column.type.find(',');
  const bool decimal = column.kind == Kind::decimal && rule.hashed_as == Form::decimal && scale != std::string::npos;
  if (column.expression != backticked(column.name) || (!moment && !decimal)) return short_text(planned);
  const bool has_point = (decimal ? std::stoi(column.type.substr(scale + 1)) : column.fraction_digits.value_or(0)) > 0;
  return has_point ? without_idle_fraction(column.expression) : bytes_of(column.expression);
}

bool may_be_long(const Column& column) {
  return column.kind == Kind::text || column.kind == Kind::bytes || column.kind == Kind::json;
}

}  // namespace

std::string hashed_text(const PlannedColumn& planned) {
  const Column& column = planned.column;
  std::string text = short_text(planned);
  if (!may_be_long(column)) return text;
  // Such a value is stood for by a digest, behind a byte that starts no other text.
  return fmt::format("IF(LENGTH({0}) > {1} AND ({2}), CONCAT(x'FE', CHARSET({0}), SHA2({0}, 256)), {3})",
                     column.expression, kAlwaysSpelt, cannot_be_spelt(planned), text);
}

// GROUP_CONCAT cuts a value to the length that the server expects of its expression, which can be too short, as for a
// DECIMAL(2,2). An argument that is never reached makes it expect enough.
std::string transcript_entry(const PlannedColumn& planned) {
  constexpr int kLongestOtherEntry = 255;
  const Column& column = planned.column;
  const bool is_short = !may_be_long(column) && column.kind != Kind::unknown;
  std::string entry = fmt::format("COALESCE({}, x'F9', REPEAT(x'00', {}))", quick_text(planned),
                                  is_short ? kLongestOtherEntry : kLongestEntry);
  if (is_short) return entry;
  // These types end at 64 KB, so their text can always be spelt, in far less SQL.
  const bool is_bounded = column.expression == backticked(column.name) &&
                          (column.type.starts_with("varchar(") || column.type.starts_with("char("));
  return fmt::format("IF(LENGTH({}) > {}, CONCAT(x'FA', SHA2({}, 256)), {})", column.expression,
                     TranscriptDialect::kLongestShortValue, is_bounded ? short_text(planned) : hashed_text(planned),
                     entry);
}

}  // namespace driftd::mysql
