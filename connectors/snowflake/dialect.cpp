#include "connectors/snowflake/dialect.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "core/values/temporal.h"

namespace driftd::snowflake {
namespace {

constexpr std::size_t kLongestList = 100'000;  // Snowflake refuses one of more than 200,000 expressions.
constexpr Moment kFirstMoment{-62'135'596'800, 0};
constexpr Moment kLastMoment{253'402'300'799, kNanosPerSecond - 1};
constexpr std::uint64_t kNanBits = 0x7ff8'0000'0000'0000;

std::string as_integer(const std::string& number) { return fmt::format("CAST({} AS NUMBER(38,0))", number); }

// No function gives a float's bits. Dividing by a power of two is exact, and the rounded logarithm leaves a quotient
// between 1/2 and 2, so its error does not matter. The limits take care of zero, subnormals and infinity.
std::string magnitude_bits(const std::string& value) {
  const std::string size = fmt::format("ABS({})", value);
  const std::string exponent = fmt::format("LEAST(ROUND(LOG(2, GREATEST({}, POW(2, -1022)))), 1023)", size);
  const std::string quotient = fmt::format("LEAST({} / POW(2, {}), 2)", size, exponent);
  const std::string fraction = fmt::format("IFF({0} < 1 AND {1} >= POW(2, -1022), 2 * {0} - 1, {0})", quotient, size);
  return fmt::format("({1} * {0} + {2})", 1ULL << 52U, as_integer(exponent + " + 1022"),
                     as_integer(fmt::format("{} * {}", fraction, 1ULL << 52U)));
}

// With one zero and one NaN. `single` rounds to 24 bits, ties to even, where a normal 32-bit float would result.
std::string float_bits(const std::string& value, bool single) {
  std::string bits = magnitude_bits(value);
  if (single) {
    constexpr std::uint64_t kLastKept = 1ULL << 29U;
    bits = fmt::format(
        "IFF(ABS({0}) BETWEEN POW(2, -126) AND POW(2, 127), BITAND({1} + {2} + IFF(BITAND({1}, {3}) = 0, 0, 1), {4}), "
        "{1})",
        value, bits, (kLastKept / 2) - 1, kLastKept, (1ULL << 63U) - kLastKept);
  }
  return fmt::format("IFF({0} = CAST('NaN' AS FLOAT), {1}, {2} + IFF({0} < 0, {3}, 0))", value, kNanBits, bits,
                     1ULL << 63U);
}

std::string float_text(const PlannedColumn& planned) {
  const std::string& value = planned.column.expression;
  if (planned.rule.hashed_as == Form::float32 || planned.rule.hashed_as == Form::float64)
    return fmt::format("TO_VARCHAR({}, 'FM000000000000000x')", float_bits(value, planned.rule.form == Form::float32));
  // Snowflake's text loses digits. Where it has lost any, the result is made to match no other engine's.
  return fmt::format(
      "IFF(ABS({0}) < 1000000000000000 AND TRY_TO_DOUBLE(TO_VARCHAR({0})) = {0}, TO_VARCHAR({0}), '?' || "
      "TO_VARCHAR({1}))",
      value, float_bits(value, false));
}

std::string decimal_text(const Column& column) {
  if (column.whole) return fmt::format("TO_VARCHAR({})", column.expression);
  return fmt::format("IFF({0} = TRUNC({0}), TO_VARCHAR({1}), RTRIM(TO_VARCHAR({0}), '0'))", column.expression,
                     as_integer(column.expression));
}

// YYYY has no sign, so a year before 1 is made to match no other engine's.
std::string dated(const std::string& value, std::string_view clock) {
  return fmt::format("IFF(YEAR({0}) < 1, '?', '') || TO_VARCHAR({0}, 'YYYY-MM-DD{1}')", value, clock);
}

// A date, or a time or timestamp in UTC that is cut to `digits` and has no zeros at the end of its fraction.
std::string temporal_text(const Column& column, std::string value, int digits) {
  if (column.kind == Kind::date) return fmt::format("({})", dated(value, ""));
  if (column.zoned) value = fmt::format("CONVERT_TIMEZONE('UTC', {})", value);
  const std::string clock = digits > 0 ? fmt::format("HH24:MI:SS.FF{}", digits) : "HH24:MI:SS";
  const std::string text =
      column.kind == Kind::time ? fmt::format("TO_VARCHAR({}, '{}')", value, clock) : dated(value, " " + clock);
  return digits > 0 ? fmt::format("RTRIM(RTRIM({}, '0'), '.')", text) : fmt::format("({})", text);
}

std::string moment_text(const PlannedColumn& planned) {
  const auto& [column, rule] = planned;
  const int own_digits = column.fraction_digits.value_or(kMaxFractionDigits);
  const int digits = std::min(own_digits, rule.fraction_digits);
  std::string value = column.expression;
  // A time is always truncated: rounding could carry it past midnight.
  if (column.kind == Kind::timestamp && digits < own_digits && rule.origin.cut == Cut::rounded) {
    const std::string zeros(static_cast<std::size_t>(kMaxFractionDigits - 1 - digits), '0');
    value = fmt::format("DATEADD(nanosecond, 5{}, {})", zeros, value);
  }
  const std::string text = temporal_text(column, value, digits);
  return column.kind == Kind::date && rule.form == Form::timestamp ? fmt::format("({} || ' 00:00:00')", text) : text;
}

std::string plain_text(const PlannedColumn& planned) {
  const auto& [column, rule] = planned;
  switch (column.kind) {
    case Kind::boolean:
    case Kind::integer:
      return fmt::format("TO_VARCHAR({})", column.expression);
    case Kind::decimal:
      return decimal_text(column);
    case Kind::float64:
      return float_text(planned);
    case Kind::date:
    case Kind::time:
    case Kind::timestamp:
      return moment_text(planned);
    default:
      break;
  }
  const std::string text = rule.padded ? fmt::format("RTRIM({}, ' ')", column.expression) : column.expression;
  return rule.form == Form::uuid && !rule.array ? fmt::format("LOWER({})", text) : text;
}

// The format is spelt out, because an account can set input formats of its own.
std::string temporal_constant(const std::string& text, const std::string& type) {
  const auto exact = to_moment(Text{std::string_view(text).substr(1, text.size() - 2)});
  if (!exact) return "NULL";
  const Moment moment = std::clamp(*exact, kFirstMoment, kLastMoment);
  std::string spelt;
  append_timestamp({moment.seconds, 0}, false, spelt);
  if (type == "date") return fmt::format("TO_DATE('{}', 'YYYY-MM-DD')", spelt.substr(0, spelt.find(' ')));
  if (type == "timestamp")
    return fmt::format("TO_TIMESTAMP_NTZ('{}.{:09}', 'YYYY-MM-DD HH24:MI:SS.FF9')", spelt, moment.nanos);
  return fmt::format("TO_TIMESTAMP_TZ('{}.{:09} +00:00', 'YYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM')", spelt, moment.nanos);
}

class SnowflakeDialect final : public Dialect, public HashDialect {
 public:
  [[nodiscard]] std::optional<std::string> text_literal(std::string_view text) const override {
    return is_plain_text(text) ? std::optional(literal(text)) : std::nullopt;
  }
  [[nodiscard]] std::string bytes_literal(std::string_view hex) const override {
    return fmt::format("TO_BINARY('{}', 'HEX')", hex);
  }
  [[nodiscard]] std::string typed(const std::string& text, const std::string& type) const override {
    if (type == "date" || type == "timestamp" || type == "timestamptz") return temporal_constant(text, type);
    // A number that the column cannot hold becomes NULL, which matches nothing.
    return type.starts_with("NUMBER") ? fmt::format("TRY_CAST({} AS {})", text, type) : text;
  }
  [[nodiscard]] std::string binary_collated(const std::string& text) const override {
    return fmt::format("COLLATE({}, '')", text);
  }

  [[nodiscard]] std::string delivered(const Column& column) const override {
    if (column.kind == Kind::float64)
      return fmt::format("'{}' || TO_VARCHAR({})", kFloatBits, float_bits(column.expression, false));
    const bool temporal = column.kind == Kind::date || column.kind == Kind::time || column.kind == Kind::timestamp;
    return temporal ? temporal_text(column, column.expression, kMaxFractionDigits) : column.expression;
  }
  [[nodiscard]] std::string is_not_true(const std::string& condition) const override {
    return fmt::format("NOT COALESCE({}, FALSE)", condition);
  }
  [[nodiscard]] std::string among_tuples(const std::string& expressions, const std::string& tuples) const override {
    return fmt::format("({}) IN ({})", expressions, tuples);
  }
  [[nodiscard]] std::string slice_condition(const Slice& /*slice*/) const override { return "TRUE"; }
  [[nodiscard]] const HashDialect* hashes() const override { return this; }

  [[nodiscard]] std::string text_of(const PlannedColumn& planned) const override {
    const auto& [column, rule] = planned;
    if (column.kind == Kind::bytes) return fmt::format("HEX_ENCODE({}, 0)", column.expression);
    if (rule.origin.document) return fmt::format("('?' || {})", column.expression);
    return rule.form == Form::bytes ? fmt::format("HEX_ENCODE({}, 0)", plain_text(planned)) : plain_text(planned);
  }
  [[nodiscard]] std::string digest(HashScheme scheme, const std::string& text) const override {
    return fmt::format("TO_NUMBER(LEFT({}({}), 15), 'XXXXXXXXXXXXXXX')", scheme == HashScheme::md5 ? "MD5" : "SHA2",
                       text);
  }
  [[nodiscard]] std::string plus_seconds(const std::string& timestamp, const std::string& seconds) const override {
    return fmt::format("DATEADD(second, {}, {})", seconds, timestamp);
  }
  [[nodiscard]] std::string among(const std::string& integer, std::span<const std::int64_t> list) const override {
    std::vector<std::string> terms;
    do {
      const auto part = list.first(std::min(list.size(), kLongestList));
      terms.push_back(HashDialect::among(integer, part));
      list = list.subspan(part.size());
    } while (!list.empty());
    return fmt::format("({})", fmt::join(terms, " OR "));
  }
  [[nodiscard]] std::string bit_and(const std::string& hash, std::uint64_t mask) const override {
    return fmt::format("BITAND({}, {})", hash, mask);
  }
  // A quotient is rounded, so the remainder goes first.
  [[nodiscard]] std::string shifted_right(const std::string& integer, int bits) const override {
    return as_integer(fmt::format("({0} - MOD(MOD({0}, {1}) + {1}, {1})) / {1}",
                                  as_integer(fmt::format("COALESCE({}, 0)", integer)),
                                  1ULL << static_cast<unsigned>(bits)));
  }
};

}  // namespace

std::shared_ptr<const Dialect> make_dialect() { return std::make_shared<SnowflakeDialect>(); }

std::string literal(std::string_view text) {
  return boost::algorithm::replace_all_copy(quoted_with('\'', text), "\\", "\\\\");
}

}  // namespace driftd::snowflake
