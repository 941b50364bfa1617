#include "connectors/postgres/dialect.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>

#include "connectors/postgres/heap.h"
#include "core/values/text.h"

namespace driftd::postgres {
namespace {

constexpr int kHasInputValidation = 160000;
constexpr int kHasByteaHash = 180000;

std::string bigint(std::uint64_t bits) { return fmt::format("'{}'::int8", static_cast<std::int64_t>(bits)); }

std::string hex_sha256(const std::string& bytes) { return fmt::format("encode(sha256({}), 'hex')", bytes); }

// A float at the rule's precision. One that would not convert to 32 bits stays as it is.
std::string double_of(const PlannedColumn& planned) {
  const std::string& value = planned.column.expression;
  if (planned.rule.form != Form::float32 || planned.column.kind == Kind::float32) return value + "::float8";
  return fmt::format("CASE WHEN abs({0}) BETWEEN 1e-37 AND 3.4e38 THEN {0}::float4::float8 ELSE {0} END", value);
}

// A timestamp in UTC without its zone, cut to the rule's precision.
std::string plain_timestamp(const PlannedColumn& planned) {
  const auto& [column, rule] = planned;
  std::string value = column.expression;
  if (column.zoned || column.kind == Kind::date) value += "::timestamp";
  if (column.fraction_digits.value_or(0) <= rule.fraction_digits) return value;
  if (rule.origin.cut == Cut::rounded) return fmt::format("{}::timestamp({})", value, rule.fraction_digits);
  return fmt::format("date_bin('{} microseconds', {}, '2000-01-01')",
                     "1" + std::string(static_cast<std::size_t>(6 - rule.fraction_digits), '0'), value);
}

// Dates reach further than timestamps, and the cast of one that lies beyond them fails.
std::string unless_far_date(const Column& column, const std::string& far, const std::string& near) {
  if (column.kind != Kind::date) return near;
  return fmt::format("CASE WHEN {0} > '294276-12-31' AND isfinite({0}) THEN {1} ELSE {2} END", column.expression, far,
                     near);
}

std::string midnight_text(const Column& date) { return fmt::format("({}::text || ' 00:00:00')", date.expression); }

std::string array_text(const Column& column) {
  if (column.kind != Kind::decimal) return column.expression;
  return fmt::format("regexp_replace({}, '[.]0+(?=[,}}])|([.][0-9]*[1-9])0+(?=[,}}])', E'\\\\1', 'g')",
                     column.expression);
}

std::string time_text(const PlannedColumn& planned) {
  const auto& [column, rule] = planned;
  // AT TIME ZONE would turn the end of the day into its start.
  const std::string time =
      column.zoned ? fmt::format("(CASE WHEN {0} = '24:00+00' THEN {0} ELSE {0} AT TIME ZONE 'UTC' END)::time",
                                 column.expression)
                   : column.expression;
  if (column.fraction_digits.value_or(0) <= rule.fraction_digits) return time + "::text";
  if (rule.fraction_digits == 0) return fmt::format("left({}::text, 8)", time);
  return fmt::format("regexp_replace(left({}::text, {}), '[.]0*$|([.][0-9]*[1-9])0*$', E'\\\\1')", time,
                     9 + rule.fraction_digits);
}

class PostgresDialect final : public Dialect, public HashDialect, public TranscriptDialect {
 public:
  PostgresDialect(int version, bool utf8) : version_(version), utf8_(utf8) {}

  [[nodiscard]] std::optional<std::string> text_literal(std::string_view text) const override {
    return is_plain_text(text) && (utf8_ || is_ascii(text)) ? std::optional(literal(text)) : std::nullopt;
  }
  [[nodiscard]] std::string bytes_literal(std::string_view hex) const override {
    return fmt::format("E'\\\\x{}'::bytea", hex);
  }
  [[nodiscard]] std::string typed(const std::string& text, const std::string& type) const override {
    return text + "::" + type;
  }
  [[nodiscard]] std::string binary_collated(const std::string& text) const override { return text + " COLLATE \"C\""; }
  [[nodiscard]] std::string slice_condition(const Slice& slice) const override { return heap_condition(slice); }
  [[nodiscard]] const HashDialect* hashes() const override { return this; }
  [[nodiscard]] const TranscriptDialect* transcripts() const override { return this; }

  [[nodiscard]] std::string native_term(const PlannedColumn& planned, const ColumnSeeds& seeds) const override {
    return fmt::format("coalesce({}, {})", value_hash(planned, seeds), bigint(seeds.null));
  }
  [[nodiscard]] std::string native_xor(std::span<const std::string> terms) const override {
    return fmt::format("({})", fmt::join(terms, " # "));
  }
  [[nodiscard]] std::string native_mix(std::int32_t salt, const std::string& terms) const override {
    return fmt::format("hashint4extended({}, {})", salt, terms);
  }

  [[nodiscard]] std::string text_of(const PlannedColumn& planned) const override {
    return binary_collated(fmt::format("({})", spelt(planned)));
  }
  [[nodiscard]] std::string digest(HashScheme scheme, const std::string& text) const override {
    const std::string bytes = fmt::format("convert_to({}, 'UTF8')", text);
    const std::string hex =
        scheme == HashScheme::md5 ? fmt::format("md5({})", utf8_ ? text : bytes) : hex_sha256(bytes);
    return fmt::format("('x' || left({}, 15))::bit(60)::int8", hex);
  }

  [[nodiscard]] std::string computed_once(const std::string& select) const override { return select + " OFFSET 0"; }
  [[nodiscard]] std::string among(const std::string& integer, std::span<const std::int64_t> list) const override {
    return fmt::format("({} = ANY ('{{{}}}'::int8[]))", integer, fmt::join(list, ","));
  }

  // textsend gives the session's encoding, which is UTF-8, for less work than convert_to.
  [[nodiscard]] std::string entry(const PlannedColumn& planned) const override {
    const Column& column = planned.column;
    const std::string bytes = fmt::format("textsend({})", spelt(planned));
    std::string entry = fmt::format("coalesce({}, {})", bytes, bytes_literal("F9"));
    constexpr std::array kLong{Kind::text, Kind::bytes, Kind::json, Kind::unknown};
    if (!column.array && std::ranges::count(kLong, column.kind) == 0) return entry;
    return fmt::format("CASE WHEN octet_length({}{}) > {} THEN {} || textsend({}) ELSE {} END", column.expression,
                       column.kind == Kind::bytes ? "" : "::text", kLongestShortValue, bytes_literal("FA"),
                       hex_sha256(bytes), entry);
  }
  [[nodiscard]] std::string digest_of_columns(std::span<const std::string> columns) const override {
    std::vector<std::string> digests;
    for (const std::string& column : columns)
      digests.push_back(hex_sha256(fmt::format("string_agg({}, {})", column, bytes_literal("F8"))));
    return hex_sha256(fmt::format("textsend({})", concatenated(digests)));
  }

 private:
  [[nodiscard]] std::string bytes_hash(const std::string& bytes, const std::string& nullable,
                                       std::uint64_t seed) const {
    if (version_ >= kHasByteaHash) return fmt::format("hashbyteaextended({}, {})", bytes, bigint(seed));
    // The hash of an array of one element is that element's plus 31.
    return fmt::format("CASE WHEN {} IS NOT NULL THEN hash_array_extended(ARRAY[{}], {}) - 31 END", nullable, bytes,
                       bigint(seed));
  }

  // PostgreSQL's own hashes of bigint and timestamp fold them to 32 bits, and that of numeric ignores the sign.
  [[nodiscard]] std::string value_hash(const PlannedColumn& planned, const ColumnSeeds& seeds) const {
    const auto& [column, rule] = planned;
    const std::string& value = column.expression;
    switch (rule.hashed_as) {
      case Form::integer:
        return native_mix(seeds.salt, value + "::int8");
      case Form::decimal: {
        std::string sign = fmt::format("numeric_cmp({}::numeric, 0)", value);
        if (column.kind == Kind::decimal && !column.bounded)
          sign = fmt::format("CASE WHEN {} = 'Infinity' THEN 2 ELSE {} END", value, sign);
        return fmt::format("hashint4extended({}, hash_numeric_extended({}::numeric, {}))", sign, value,
                           bigint(seeds.seed));
      }
      case Form::float32:
      case Form::float64:
        return fmt::format("hashfloat8extended({}, {})", double_of(planned), bigint(seeds.seed));
      case Form::uuid:
        return fmt::format("uuid_hash_extended({}, {})", value, bigint(seeds.seed));
      case Form::bytes:
        return bytes_hash(bytes_of(column), value, seeds.seed);
      case Form::date:
        return bytes_hash(fmt::format("date_send({})", value), value, seeds.seed);
      case Form::timestamp: {
        const bool as_stored = column.zoned && column.fraction_digits.value_or(0) <= rule.fraction_digits;
        const std::string sent = as_stored ? fmt::format("timestamptz_send({})", value)
                                           : fmt::format("timestamp_send({})", plain_timestamp(planned));
        return unless_far_date(column,
                               fmt::format("hashtextextended({}, {})", midnight_text(column), bigint(~seeds.seed)),
                               bytes_hash(sent, value, seeds.seed));
      }
      default:
        if (!utf8_) return bytes_hash(fmt::format("convert_to({}, 'UTF8')", spelt(planned)), value, seeds.seed);
        return fmt::format("hashtextextended({}, {})", text_of(planned), bigint(seeds.seed));
    }
  }

  static std::string bytes_of(const Column& column) {
    return column.kind == Kind::bytes ? column.expression
                                      : fmt::format("convert_to({}::text, 'UTF8')", column.expression);
  }

  [[nodiscard]] std::string spelt(const PlannedColumn& planned) const {
    const auto& [column, rule] = planned;
    const std::string& value = column.expression;
    // Their text could be the other side's and mean something else, as with {} or 101. So it is made to match none.
    if (rule.origin.document || rule.origin.bits) return fmt::format("('?' || {}::text)", value);
    if (column.array) return array_text(column);
    if (column.kind == Kind::bytes || rule.form == Form::bytes)
      return fmt::format("encode({}, 'hex')", bytes_of(column));
    switch (column.kind) {
      case Kind::decimal:
        return fmt::format("trim_scale({})::text", value);
      case Kind::float32:
      case Kind::float64:
        if (rule.hashed_as == Form::text) return value + "::text";
        return fmt::format("encode(float8send(CASE WHEN {} = 'NaN' THEN 'NaN' ELSE {} + 0 END), 'hex')", value,
                           double_of(planned));
      case Kind::date:
      case Kind::timestamp:
        if (rule.form == Form::date) return value + "::text";
        return unless_far_date(column, midnight_text(column), plain_timestamp(planned) + "::text");
      case Kind::time:
        return time_text(planned);
      default:
        break;
    }
    std::string text = rule.padded && !column.padded ? fmt::format("rtrim({}::text, ' ')", value) : value + "::text";
    if (rule.form == Form::uuid && !rule.array) return fmt::format("lower({})", binary_collated(text));
    if (rule.form == Form::json && !rule.array && !rule.hashed_raw && !column.normalised &&
        version_ >= kHasInputValidation) {
      return fmt::format("CASE WHEN pg_input_is_valid({0}, 'jsonb') THEN {0}::jsonb::text ELSE {0} END", text);
    }
    return text;
  }

  int version_;
  bool utf8_;
};

}  // namespace

std::shared_ptr<const Dialect> make_dialect(int version, bool utf8) {
  return std::make_shared<PostgresDialect>(version, utf8);
}

std::string literal(std::string_view text) {
  return "E" + boost::algorithm::replace_all_copy(quoted_with('\'', text), "\\", "\\\\");
}

}  // namespace driftd::postgres
