#include "connectors/duckdb/dialect.h"

#include <fmt/format.h>

#include <map>

#include "connectors/duckdb/digest.h"
#include "connectors/duckdb/document.h"

namespace driftd::duckdb {
namespace {

struct Type {
  Kind kind = Kind::unknown;
  bool read_as_text = true;  // Arrow has no exact form for it.
  std::optional<int> fraction_digits;
};

Type type_of(const std::string& name) {
  static const std::map<std::string, Type> types{
      {"BOOLEAN", {Kind::boolean, false}},
      {"TINYINT", {Kind::integer, false}},
      {"SMALLINT", {Kind::integer, false}},
      {"INTEGER", {Kind::integer, false}},
      {"BIGINT", {Kind::integer, false}},
      {"UTINYINT", {Kind::integer, false}},
      {"USMALLINT", {Kind::integer, false}},
      {"UINTEGER", {Kind::integer, false}},
      {"UBIGINT", {Kind::decimal, false}},
      {"DECIMAL", {Kind::decimal, false}},
      {"HUGEINT", {Kind::decimal}},
      {"UHUGEINT", {Kind::decimal}},
      {"BIGNUM", {Kind::decimal}},
      {"FLOAT", {Kind::float32, false}},
      {"DOUBLE", {Kind::float64, false}},
      {"VARCHAR", {Kind::text, false}},
      {"ENUM", {Kind::text}},
      {"UUID", {Kind::uuid, false}},
      {"BLOB", {Kind::bytes, false}},
      {"DATE", {Kind::date, false}},
      {"TIMESTAMP_S", {Kind::timestamp, false, 0}},
      {"TIMESTAMP_MS", {Kind::timestamp, false, 3}},
      {"TIMESTAMP", {Kind::timestamp, false, 6}},
      {"TIMESTAMP_NS", {Kind::timestamp, false, 9}},
      {"TIMESTAMP WITH TIME ZONE", {Kind::timestamp, false, 6}},
      {"TIME", {Kind::time, true, 6}},
      {"TIME_NS", {Kind::time, true, 9}},
      {"TIME WITH TIME ZONE", {Kind::time, true, 6}},
      {"INTERVAL", {Kind::interval}},
      {"JSON", {Kind::json}},
      {"STRUCT", {Kind::json}},
      {"MAP", {Kind::json}},
      {"UNION", {Kind::json}},
      {"VARIANT", {Kind::json}},
  };
  const auto found = types.find(name.substr(0, name.find('(')));
  return found != types.end() ? found->second : Type{};
}

// Blobs are spelt as PostgreSQL spells them. JSON becomes text too, or to_json would round its numbers in a list.
std::string text_of(const std::string& value, const std::string& type, Kind kind) {
  if (kind == Kind::bytes) return fmt::format("('\\x' || lower(hex({})))", value);
  return kind == Kind::json ? document_of(value, type) : fmt::format("CAST({} AS VARCHAR)", value);
}

}  // namespace

std::optional<std::string> DuckdbDialect::text_literal(std::string_view text) const {
  return is_plain_text(text) ? std::optional(quoted_with('\'', text)) : std::nullopt;
}

std::string DuckdbDialect::bytes_literal(std::string_view hex) const { return fmt::format("unhex('{}')", hex); }

std::string DuckdbDialect::typed(const std::string& literal, const std::string& type) const {
  return type == "VARCHAR" ? literal : fmt::format("TRY_CAST({} AS {})", literal, type);
}

std::string DuckdbDialect::binary_collated(const std::string& text) const { return fmt::format("encode({})", text); }

// A plain IN only passes over whole row groups.
std::string DuckdbDialect::tested_first(const std::string& condition) const {
  return fmt::format("coalesce({}, false)", condition);
}

// In this form its statistics may answer.
std::string DuckdbDialect::select_bounds(const std::string& value, const std::string& relation) const {
  return fmt::format("SELECT min({0}), max({0}) FROM {1}", value, relation);
}

std::string DuckdbDialect::slice_condition(const Slice& slice) const {
  return fmt::format("rowid >= {}{}", slice.from, slice.to ? fmt::format(" AND rowid < {}", *slice.to) : "");
}

std::string DuckdbDialect::digest_of(std::span<const Column> columns, std::uint64_t seed) const {
  return digest_expression(columns, seed);
}

Column column_of(const std::string& name, const std::string& declared) {
  std::string element = declared;
  int depth = 0;
  for (; element.ends_with(']'); ++depth) element.resize(element.rfind('['));
  const Type type = type_of(element);
  Column column{.name = name,
                .type = declared,
                .expression = quoted_name(name),
                .expression_type = declared,
                .kind = type.kind,
                .array = depth > 0,
                .zoned = element.ends_with("WITH TIME ZONE"),
                .whole = type.kind == Kind::decimal && !element.starts_with("DECIMAL"),
                .bits = element == "BIT",
                .indexed = true,  // Zone maps and a columnar scan serve as well.
                .fraction_digits = type.fraction_digits};
  if (!column.array && !type.read_as_text) return column;
  const auto level = [&](int index) { return index == 0 ? column.expression : fmt::format("element_{}", index); };
  std::string text = text_of(level(depth), element, type.kind);
  for (int index = depth; index > 0; --index)
    text = fmt::format("list_transform({}, lambda {}: {})", level(index - 1), level(index), text);
  column.expression = column.array ? fmt::format("CAST(to_json({}) AS VARCHAR)", text) : text;
  column.expression_type = "VARCHAR";
  return column;
}

}  // namespace driftd::duckdb
