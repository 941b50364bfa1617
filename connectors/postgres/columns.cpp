#include "connectors/postgres/columns.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "connectors/postgres/dialect.h"

namespace driftd::postgres {
namespace {

constexpr int kDefaultFractionDigits = 6;

// The columns of TypeFacts. Namespace 11 is pg_catalog.
constexpr std::string_view kTypeFacts =
    "CASE WHEN t.typtype = 'e' THEN 'anyenum' WHEN t.typtype = 'c' THEN 'record' WHEN t.typnamespace = 11 OR t.typname "
    "= 'citext' THEN t.typname END, "
    "format_type(t.oid, -1), CASE WHEN t.typtype = 'd' THEN t.typbasetype END, t.typtypmod, "
    "CASE WHEN t.typtype <> 'd' AND t.typinput = 'array_in'::regproc THEN t.typelem END";

struct TypeFacts {
  explicit TypeFacts(std::span<const std::string> row)
      : builtin(row[0]), spelt(row[1]), base(row[2]), modifier(std::stoi(row[3])), element(row[4]) {}

  std::string builtin;
  std::string spelt;
  std::string base;  // Of a domain.
  int modifier;
  std::string element;  // Of an array.
};

Kind kind_of(const std::string& type, int modifier) {
  static const std::map<std::string, Kind, std::less<>> kinds{
      {"bool", Kind::boolean},  {"int2", Kind::integer},        {"int4", Kind::integer},
      {"int8", Kind::integer},  {"oid", Kind::integer},         {"numeric", Kind::decimal},
      {"money", Kind::decimal}, {"float4", Kind::float32},      {"float8", Kind::float64},
      {"text", Kind::text},     {"varchar", Kind::text},        {"bpchar", Kind::text},
      {"name", Kind::text},     {"citext", Kind::text},         {"anyenum", Kind::text},
      {"uuid", Kind::uuid},     {"bytea", Kind::bytes},         {"date", Kind::date},
      {"time", Kind::time},     {"timetz", Kind::time},         {"interval", Kind::interval},
      {"json", Kind::json},     {"timestamp", Kind::timestamp}, {"timestamptz", Kind::timestamp},
      {"jsonb", Kind::json},
  };
  if (type == "bit" && modifier == 1) return Kind::boolean;
  const auto found = kinds.find(type);
  return found != kinds.end() ? found->second : Kind::unknown;
}

// A cast that makes the elements of an array print as they are hashed.
std::string_view array_cast(const std::string& type, Kind kind) {
  if (kind == Kind::boolean) return "::int4[]";
  if (type == "timestamptz") return "::timestamp[]";
  return type == "money" ? "::numeric[]" : "";
}

// `columns` is a query whose rows are like those of pg_attribute.
std::vector<Attribute> attributes_of(Endpoint& endpoint, const std::string& columns, const std::stop_token& stop) {
  const TextRows rows = endpoint.fetch(
      fmt::format("SELECT a.attname, a.attnum, a.attnotnull, a.atttypmod, format_type(a.atttypid, a.atttypmod), {} "
                  "FROM ({}) a JOIN pg_type t ON t.oid = a.atttypid "
                  "ORDER BY a.attnum",
                  kTypeFacts, columns),
      stop);
  std::map<std::string, TypeFacts> known;
  const auto look_up = [&](const std::string& oid) {
    if (!known.contains(oid)) {
      known.emplace(
          oid,
          endpoint.fetch(fmt::format("SELECT {} FROM pg_type t WHERE t.oid = '{}'::oid", kTypeFacts, oid), stop).at(0));
    }
    return known.at(oid);
  };
  std::vector<Attribute> attributes;
  for (const auto& row : rows) {
    TypeFacts type{std::span(row).subspan(5)};
    int modifier = std::stoi(row[3]);
    bool array = false;
    while (!type.base.empty() || (!type.element.empty() && !array)) {
      if (modifier < 0) modifier = type.modifier;
      array = array || type.base.empty();
      type = look_up(type.base.empty() ? type.element : type.base);
    }
    Column column = column_of(row[0], type.builtin, modifier);
    column.type = row[4];
    column.array = array;
    if (column.expression_type.empty()) column.expression_type = type.spelt;
    if (array)
      column.expression = fmt::format("{}{}::text", quoted_name(column.name), array_cast(type.builtin, column.kind));
    attributes.push_back({std::move(column), row[1], row[2] == "t"});
  }
  return attributes;
}

}  // namespace

Column column_of(const std::string& name, const std::string& type, int modifier) {
  Column column{.name = name,
                .type = type,
                .expression = quoted_name(name),
                .kind = kind_of(type, modifier),
                .padded = type == "bpchar",
                .zoned = type == "timestamptz" || type == "timetz",
                .normalised = type == "jsonb",
                .bounded = type == "money" || (type == "numeric" && modifier >= 0),
                .bits = kind_of(type, modifier) != Kind::boolean && (type == "bit" || type == "varbit"),
                .rounds = type.starts_with("timestamp")};
  if (column.kind == Kind::timestamp || column.kind == Kind::time) {
    column.fraction_digits = modifier >= 0 ? modifier : kDefaultFractionDigits;
  }
  if (column.kind == Kind::boolean) column.expression_type = "int4";
  if (type == "record") column.json_expression = fmt::format("to_jsonb({})", column.expression);
  if (type == "oid") column.expression_type = "int8";
  if (type == "money") column.expression_type = "numeric";
  if (column.kind == Kind::unknown || type == "anyenum") column.expression_type = "text";
  // Its cast would add a mask that the address was not written with.
  if (type == "inet") column.expression = fmt::format("abbrev({})", column.expression);
  if (!column.expression_type.empty()) column.expression += "::" + column.expression_type;
  return column;
}

std::vector<ProbeType> probe_types() {
  const auto of = [](const std::string& type, const std::string& constant, std::vector<std::string> own_samples = {}) {
    return ProbeType{column_of("a_" + type, type), constant, std::move(own_samples)};
  };
  const Column array{
      .name = "an_array", .type = "numeric[]", .expression = "an_array::text", .kind = Kind::decimal, .array = true};
  return {of("int8", "{}::int8"),
          of("bool", "{}::bool"),
          of("numeric", "{}::numeric", {"Infinity", "-Infinity", "NaN"}),
          of("float4", "{}::float4"),
          of("float8", "{}::float8", {"NaN", "-0"}),
          of("text", "{}::text"),
          of("bpchar", "{}::char(40)"),
          of("uuid", "{}::uuid"),
          of("bytea", "decode({}, 'hex')"),
          of("date", "{}::date", {"infinity", "-infinity"}),
          of("timestamp", "{}::timestamp"),
          of("timestamptz", "{}::timestamptz", {"infinity", "-infinity"}),
          of("time", "{}::time"),
          of("timetz", "{}::timetz", {"01:02:03+05"}),
          of("interval", "{}::interval", {"1 month", "30 days", "-1 year 02:03:04.5"}),
          of("jsonb", "{}::jsonb", {R"({"a": 1.50})", R"({"a": "1.5"})", "null"}),
          {array, "{}::numeric[]", {"{1.50,10}", "{1.5,1}", "{NULL}", "{}"}}};
}

std::vector<Attribute> describe_columns(Endpoint& endpoint, const std::string& relation, const std::stop_token& stop) {
  return attributes_of(
      endpoint,
      fmt::format("SELECT * FROM pg_attribute WHERE attrelid = '{}'::oid AND attnum > 0 AND NOT attisdropped",
                  relation),
      stop);
}

std::vector<Attribute> describe_result(Endpoint& endpoint, const std::string& select, const std::stop_token& stop) {
  std::vector<std::string> rows;
  const auto add = [&](const std::string& name, const std::string& type) {
    rows.push_back(fmt::format("({}, {}, {})", literal(name), rows.size(), type));
  };
  endpoint.run({.sql = select + " LIMIT 0", .on_column = add}, stop, [](std::span<const Value>) {});
  if (rows.empty()) return {};
  return attributes_of(endpoint,
                       fmt::format("SELECT attname, attnum, false AS attnotnull, type::oid AS atttypid, atttypmod "
                                   "FROM (VALUES {}) v (attname, attnum, type, atttypmod)",
                                   fmt::join(rows, ", ")),
                       stop);
}

}  // namespace driftd::postgres
