#include "connectors/mysql/columns.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "connectors/mysql/dialect.h"

namespace driftd::mysql {
namespace {

Kind kind_of(const std::string& type) {
  static const std::map<std::string, Kind, std::less<>> kinds{
      {"boolean", Kind::boolean}, {"int", Kind::integer},        {"bigint", Kind::integer},
      {"year", Kind::integer},    {"decimal", Kind::decimal},    {"bigint unsigned", Kind::decimal},
      {"float", Kind::float32},   {"double", Kind::float64},     {"char", Kind::text},
      {"text", Kind::text},       {"enum", Kind::text},          {"null", Kind::text},
      {"blob", Kind::bytes},      {"geometry", Kind::bytes},     {"vector", Kind::bytes},
      {"date", Kind::date},       {"datetime", Kind::timestamp}, {"timestamp", Kind::timestamp},
      {"time", Kind::time},       {"json", Kind::json},          {"uuid", Kind::uuid},
  };
  if (type == "bit(1)") return Kind::boolean;
  const auto found = kinds.find(type.substr(0, type.find('(')));
  return found != kinds.end() ? found->second : Kind::unknown;
}

// Whether each character has one code, so that a constant which is converted to it finds every row that reads so.
bool converts_exactly(const std::string& collation) {
  return collation.starts_with("utf") || collation.starts_with("latin1_") || collation.starts_with("ascii_") ||
         collation.starts_with("ucs2_");
}

// A quotient has more digits than it shows, so its own text would not find it.
void round_as_shown(Column& column) {
  if (column.kind != Kind::decimal || column.whole) return;
  const int scale = std::stoi(column.type.substr(column.type.find(',') + 1));
  if (scale > 0) column.expression = fmt::format("ROUND({}, {})", column.expression, scale);
}

}  // namespace

Column column_of(const std::string& name, const std::string& type, bool mariadb, const std::string& collation) {
  const Kind kind = kind_of(type);
  const auto size = type.ends_with(')') ? std::optional(std::stoi(type.substr(type.find('(') + 1))) : std::nullopt;
  Column column{.name = name, .type = type, .expression = backticked(name), .expression_type = "number", .kind = kind};
  column.padded = type == "char";
  column.zoned = type.starts_with("timestamp");
  column.normalised = kind == Kind::json && !mariadb;
  column.bounded = kind == Kind::decimal;
  column.whole = type == "bigint unsigned";
  column.bits = kind == Kind::unknown && type.starts_with("bit(");
  column.rounds = kind == Kind::timestamp && !mariadb;
  column.irregular = kind == Kind::date || kind == Kind::timestamp;
  if (kind == Kind::timestamp || kind == Kind::time) column.fraction_digits = size;
  if (column.irregular) column.expression_type = "timestamp";
  if (kind == Kind::uuid) column.expression_type = "text";
  std::string& value = column.expression;
  // A YEAR takes a small number for a year near 2000. A FLOAT, and a DOUBLE(m,d), print only some of their digits.
  if (type == "year" || type == "bit(1)") value = fmt::format("({} + 0)", value);
  if (kind == Kind::float32 || kind == Kind::float64) value = fmt::format("({} + 0e0)", value);
  if (kind == Kind::bytes && type != "blob") value = fmt::format("CAST({} AS BINARY)", value);
  if (column.bits) value = fmt::format("LPAD(BIN({} + 0), {}, '0')", value, size.value());
  if (kind == Kind::text && converts_exactly(collation)) {
    column.expression_type = collation;
  } else if (kind == Kind::text || kind == Kind::unknown) {
    value = fmt::format("CONVERT({} USING utf8mb4)", value);
    column.expression_type = "utf8mb4_bin";
  }
  return column;
}

ResultColumns result_columns(Endpoint& endpoint, const std::string& select, const std::stop_token& stop) {
  ResultColumns result;
  const auto note = [&](const std::string& name, const std::string& type) {
    result.names.push_back(name);
    result.types.push_back(type);
  };
  std::ignore = endpoint.fetch(Query{.sql = select, .on_column = note}, stop);
  return result;
}

std::vector<Column> columns_of(Endpoint& endpoint, const std::string& select, bool mariadb,
                               const std::stop_token& stop) {
  const std::string empty = fmt::format("SELECT * FROM ({}) AS described LIMIT 0", select);
  const auto [names, types] = result_columns(endpoint, empty, stop);
  // A result tells the encoding that the text is sent in, not the one that it is kept in.
  std::vector<std::string> asked;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const bool text = kind_of(types[index]) == Kind::text;
    asked.push_back(text ? fmt::format("COLLATION(described.{})", backticked(names[index])) : "''");
  }
  const auto collations = endpoint.fetch(fmt::format("SELECT {} FROM (SELECT 1) AS one LEFT JOIN ({}) AS described ON "
                                                     "true",
                                                     fmt::join(asked, ", "), empty),
                                         stop);
  std::vector<Column> columns;
  columns.reserve(names.size());
  for (std::size_t index = 0; index < names.size(); ++index)
    round_as_shown(columns.emplace_back(column_of(names[index], types[index], mariadb, collations.at(0).at(index))));
  return columns;
}

std::vector<ProbeType> probe_types(bool mariadb) {
  std::vector<ProbeType> types;
  const auto add = [&](const std::string& type, std::string constant, std::vector<std::string> samples = {}) {
    types.push_back(
        {column_of(fmt::format("c{}", types.size()), type, mariadb), std::move(constant), std::move(samples)});
  };
  add("bigint", "CAST({} AS SIGNED)");
  add("boolean", "CAST({} AS SIGNED)");
  add("decimal(30,9)", "CAST({} AS DECIMAL(30,9))");
  add("float", "CAST({} AS FLOAT)");
  add("double", "CAST({} AS DOUBLE)");
  add("text", "CAST({} AS CHAR)");
  add("char", "RTRIM(CAST({} AS CHAR))");
  add("blob", "UNHEX({})");
  add("date", "CAST({} AS DATE)");
  add("datetime(6)", "CAST({} AS DATETIME(6))");
  add("time(6)", "CAST({} AS TIME(6))");
  add("json", mariadb ? "CAST({} AS CHAR)" : "CAST({} AS JSON)", {R"({"b": [1.5, null], "aa": "é|\\"})", "[2]"});
  if (mariadb) add("uuid", "LOWER(CAST({} AS CHAR))");
  return types;
}

}  // namespace driftd::mysql
