#include "connectors/sql/column_sql.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "core/inspect/order.h"
#include "core/plan/pairing.h"

namespace driftd {

// The last four are formats. Each gives a position, or NULL.
struct ColumnSql::Spelling {
  std::string_view double_type;
  std::string_view integer_type;
  std::string_view of_decimal;
  std::string_view of_date;
  std::string_view of_timestamp;
  std::string_view of_time;
};

namespace {

using Spelling = ColumnSql::Spelling;

constexpr std::string_view kPostgresMoment = "CASE WHEN isfinite({0}) THEN floor(date_part('epoch', {0})) END";
constexpr Spelling kPostgres{"float8",
                             "int8",
                             "CASE WHEN abs({0}) BETWEEN 1e-307 AND 1.797e308 OR {0} = 0 THEN {0} END",
                             "CASE WHEN isfinite({0}) THEN ({0} - DATE '1970-01-01') * 86400::int8 END",
                             kPostgresMoment,
                             "floor(date_part('epoch', {0}))"};

// A time is read as text.
constexpr Spelling kDuckdb{"DOUBLE",
                           "BIGINT",
                           "{0}",
                           "CASE WHEN isfinite({0}) THEN epoch({0}) END",
                           "CASE WHEN isfinite({0}) THEN floor(epoch_us({0}) / 1e6) END",
                           "epoch(CAST(left({0}, 8) AS TIME))"};

// A date such as 0000-00-00 or 2023-02-31 is no day, and a TIME need not be a time of day.
constexpr std::string_view kMysqlMoment =
    "IF(DAYOFMONTH({0}) BETWEEN 1 AND DAYOFMONTH(LAST_DAY({0})), TO_SECONDS({0}) - 62167219200, NULL)";
constexpr Spelling kMysql{
    "DOUBLE",     "SIGNED",     "{0}",
    kMysqlMoment, kMysqlMoment, "IF({0} BETWEEN TIME '00:00:00' AND TIME '24:00:00', FLOOR(TIME_TO_SEC({0})), NULL)"};

constexpr Spelling kSnowflake{"FLOAT",
                              "BIGINT",
                              "{0}",
                              "DATE_PART(epoch_second, {0})",
                              "DATE_PART(epoch_second, {0})",
                              "DATEDIFF(second, CAST('00:00:00' AS TIME), {0})"};

// The session's zone is UTC.
constexpr Spelling kTrino{"double",
                          "bigint",
                          "{0}",
                          "date_diff('day', DATE '1970-01-01', {0}) * 86400",
                          "floor(to_unixtime({0}))",
                          "hour({0}) * 3600 + minute({0}) * 60 + second({0})"};

const Spelling* spelling_of(Driver driver) {
  switch (driver) {
    case Driver::postgres:
      return &kPostgres;
    case Driver::duckdb:
    case Driver::files:
      return &kDuckdb;
    case Driver::mysql:
      return &kMysql;
    case Driver::snowflake:
      return &kSnowflake;
    case Driver::trino:
      return &kTrino;
    case Driver::sqlite:
      break;
  }
  return nullptr;
}

bool is_one_of(Kind kind, std::initializer_list<Kind> kinds) { return std::ranges::count(kinds, kind) > 0; }

// A server's hashed text brings a value to the rule's precision and zone. DuckDB has no such spelling.
bool needs_hashed_text(const PlannedColumn& planned) {
  const auto& [column, rule] = planned;
  return rule.origin.shift != nullptr || column.fraction_digits.value_or(0) > rule.fraction_digits ||
         (rule.form == Form::float32 && column.kind != Kind::float32);
}

}  // namespace

ColumnSql::ColumnSql(Driver driver, const Dialect& dialect) : spelling_(spelling_of(driver)), dialect_(dialect) {}

bool ColumnSql::profiles(const PlannedColumn& planned) const {
  const auto& [column, rule] = planned;
  if (spelling_ == nullptr) return false;
  if (scale_of(rule) == Scale::none) return true;
  const bool read_as_text = column.kind == Kind::decimal && column.expression_type == "VARCHAR";
  if (dialect_.hashes() == nullptr && (read_as_text || needs_hashed_text(planned))) return false;
  if (is_tidied(planned) && (rule.tolerance.trim || rule.tolerance.ignore_case)) return false;
  switch (rule.form) {
    case Form::text:
      return is_one_of(column.kind, {Kind::text, Kind::unknown});
    case Form::uuid:
      return is_one_of(column.kind, {Kind::uuid, Kind::text});
    case Form::bytes:
      return column.kind == Kind::bytes;
    case Form::date:
    case Form::timestamp:
      return is_one_of(column.kind, {Kind::date, Kind::timestamp});
    case Form::time:
      return column.kind == Kind::time && !column.zoned;
    default:
      return is_one_of(column.kind, {Kind::boolean, Kind::integer, Kind::decimal, Kind::float32, Kind::float64});
  }
}

std::string ColumnSql::position(const PlannedColumn& planned) const {
  const std::string& value = planned.column.expression;
  const auto spelt = [&](std::string_view format) { return as_double(fmt::format(fmt::runtime(format), value)); };
  switch (planned.column.kind) {
    case Kind::decimal:
      return spelt(spelling_->of_decimal);
    case Kind::date:
      return spelt(spelling_->of_date);
    case Kind::timestamp:
      return spelt(spelling_->of_timestamp);
    case Kind::time:
      return spelt(spelling_->of_time);
    case Kind::float32:
    case Kind::float64:
      // No engine finds NaN below a number.
      return fmt::format("CASE WHEN abs({0}) <= {1} THEN {0} END", as_double(value),
                         constant(std::numeric_limits<double>::max()));
    default:
      return as_double(value);
  }
}

std::string ColumnSql::bin(const std::string& position, const Binning& binning) const {
  return as_integer(fmt::format("floor(sign({0} - {1}) * (ln(abs({0} - {1}) + {2}) - ln({2})) * {3} + 0.5)", position,
                                constant(binning.centre), constant(binning.unit), Binning::kBinsPerFold));
}

std::string ColumnSql::label(const PlannedColumn& planned) const {
  const HashDialect* hashes = dialect_.hashes();
  const std::string text = hashes != nullptr ? hashes->text_of(planned) : duckdb_label(planned);
  return is_tidied(planned) && planned.rule.tolerance.empty_is_null ? fmt::format("nullif({}, '')", text) : text;
}

std::string ColumnSql::duckdb_label(const PlannedColumn& planned) const {
  const auto& [column, rule] = planned;
  std::string text =
      column.kind == Kind::bytes ? fmt::format("hex({})", column.expression) : dialect_.as_text(column.expression);
  // There is one zero and one NaN.
  if (is_one_of(column.kind, {Kind::float32, Kind::float64}))
    text = fmt::format("CASE WHEN {0} = 0 THEN '0' WHEN isnan({0}) THEN 'NaN' ELSE {1} END", column.expression, text);
  if (rule.padded) text = fmt::format("rtrim({}, ' ')", text);
  if (rule.form == Form::bytes || rule.form == Form::uuid) text = fmt::format("lower({})", text);
  return dialect_.binary_collated(text);
}

std::string ColumnSql::as_double(const std::string& number) const {
  return fmt::format("CAST({} AS {})", number, spelling_->double_type);
}

std::string ColumnSql::as_integer(const std::string& number) const {
  return fmt::format("CAST({} AS {})", number, spelling_ != nullptr ? spelling_->integer_type : "INTEGER");
}

std::string ColumnSql::constant(double number) const { return as_double(fmt::format("'{}'", number)); }

}  // namespace driftd
