#include "connectors/snowflake/columns.h"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <map>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/values/temporal.h"

namespace driftd::snowflake {
namespace {

constexpr int kMostDigits = 38;
constexpr int kDigitsOfAnyInteger = 18;

struct Reading {
  Kind kind;
  std::string_view expression = "{}";
  std::string_view constant;  // Column::expression_type.
};

Reading reading_of(const std::string& type) {
  constexpr Reading kDocument{Kind::json, "TO_JSON(CAST({} AS VARIANT))"};
  constexpr Reading kShape{Kind::unknown, "HEX_ENCODE(ST_ASEWKB({}))"};  // As PostGIS spells it.
  static const std::map<std::string, Reading> readings{
      {"BOOLEAN", {Kind::boolean, "CAST({} AS INTEGER)"}},
      {"REAL", {Kind::float64}},
      // The catalogue does not tell a column's collation, under which IN and REPLACE fail or match too much.
      {"TEXT", {Kind::text, "COLLATE({}, '')"}},
      {"UUID", {Kind::uuid, "TO_VARCHAR({})"}},
      {"BINARY", {Kind::bytes}},
      {"DATE", {Kind::date, "{}", "date"}},
      {"TIME", {Kind::time}},
      {"TIMESTAMP_NTZ", {Kind::timestamp, "{}", "timestamp"}},
      {"TIMESTAMP_LTZ", {Kind::timestamp, "{}", "timestamptz"}},
      {"TIMESTAMP_TZ", {Kind::timestamp, "{}", "timestamptz"}},
      {"VARIANT", kDocument},
      {"OBJECT", kDocument},
      {"ARRAY", kDocument},
      {"MAP", kDocument},
      {"VECTOR", {Kind::json, "TO_JSON(CAST(CAST({} AS ARRAY) AS VARIANT))"}},
      {"GEOGRAPHY", kShape},
      {"GEOMETRY", kShape},
  };
  const auto found = readings.find(type);
  return found != readings.end() ? found->second : Reading{Kind::unknown, "TO_VARCHAR({})"};
}

Column number_column(const std::string& name, int precision, int scale) {
  const std::string type = fmt::format("NUMBER({},{})", precision, scale);
  const bool integer = scale == 0 && precision <= kDigitsOfAnyInteger;
  return {.name = name,
          .type = type,
          .expression = quoted_name(name),
          .expression_type = type,
          .kind = integer ? Kind::integer : Kind::decimal,
          .bounded = !integer,
          .whole = !integer && scale == 0};
}

Column other_column(const std::string& name, const std::string& type, int scale = kMaxFractionDigits) {
  const Reading reading = reading_of(type);
  Column column{.name = name,
                .type = type == "REAL" ? "FLOAT" : type,
                .expression = fmt::format(fmt::runtime(reading.expression), quoted_name(name)),
                .expression_type = std::string(reading.constant),
                .kind = reading.kind,
                .zoned = reading.constant == "timestamptz",
                .normalised = reading.kind == Kind::json,
                .own_spelling = reading.kind == Kind::json};
  if (column.kind == Kind::time || column.kind == Kind::timestamp) column.fraction_digits = scale;
  return column;
}

}  // namespace

Column column_of(const std::string& name, const std::string& type) {
  const auto facts = nlohmann::json::parse(type, nullptr, false);
  if (!facts.contains("type") || !facts["type"].is_string())
    throw Error(ErrorKind::query, fmt::format("Snowflake does not tell the type of the column '{}'", name));
  const auto number = [&](const char* key, int otherwise) {
    return facts.contains(key) && facts[key].is_number() ? facts[key].get<int>() : otherwise;
  };
  const std::string family = boost::algorithm::to_upper_copy(facts["type"].get<std::string>());
  if (family == "FIXED") return number_column(name, number("precision", kMostDigits), number("scale", 0));
  return other_column(name, family, std::clamp(number("scale", kMaxFractionDigits), 0, kMaxFractionDigits));
}

std::optional<bool> nullability_of(const std::string& type) {
  const auto facts = nlohmann::json::parse(type, nullptr, false);
  if (!facts.contains("nullable") || !facts["nullable"].is_boolean()) return std::nullopt;
  return facts["nullable"].get<bool>();
}

std::vector<ProbeType> hashed_types() {
  return {
      {number_column("P_INTEGER", kDigitsOfAnyInteger, 0), "CAST({} AS NUMBER(19,0))"},
      {number_column("P_WHOLE", kMostDigits, 0), "CAST({} AS NUMBER(38,0))"},
      {number_column("P_DECIMAL", 30, 9), "CAST({} AS NUMBER(30,9))"},
      {other_column("P_BOOLEAN", "BOOLEAN"), "CAST({} AS BOOLEAN)"},
      {other_column("P_FLOAT", "REAL"), "CAST({} AS FLOAT)", {"NaN", "-inf"}},
      {other_column("P_TEXT", "TEXT"), "CAST({} AS VARCHAR)"},
      {other_column("P_UUID", "UUID"), "CAST({} AS UUID)"},
      {other_column("P_BINARY", "BINARY"), "TO_BINARY({}, 'HEX')"},
      {other_column("P_VARIANT", "VARIANT"), "PARSE_JSON({})", {"1", "\"1\"", "null", "[1,2]", "[2,1]", R"({"a":1})"}},
      {other_column("P_DATE", "DATE"), "CAST({} AS DATE)"},
      {other_column("P_TIME", "TIME"), "CAST({} AS TIME)"},
      {other_column("P_NTZ", "TIMESTAMP_NTZ"), "CAST({} AS TIMESTAMP_NTZ)"},
      {other_column("P_TZ", "TIMESTAMP_TZ"), "CONVERT_TIMEZONE('Etc/GMT-5', CAST({} AS TIMESTAMP_TZ))"}};
}

}  // namespace driftd::snowflake
