#include "connectors/duckdb/engine.h"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <map>
#include <thread>

#include "connectors/duckdb/transport.h"
#include "connectors/sql/embedded.h"
#include "connectors/sql/endpoint.h"
#include "core/values/text.h"

namespace driftd::duckdb {
namespace {

class DuckdbDialect final : public Dialect {
 public:
  [[nodiscard]] std::optional<std::string> text_literal(std::string_view text) const override {
    return is_plain_text(text) ? std::optional(quoted_with('\'', text)) : std::nullopt;
  }
  [[nodiscard]] std::string bytes_literal(std::string_view hex) const override {
    return fmt::format("unhex('{}')", hex);
  }
  [[nodiscard]] std::string typed(const std::string& literal, const std::string& type) const override {
    return type == "VARCHAR" ? literal : fmt::format("TRY_CAST({} AS {})", literal, type);
  }
  [[nodiscard]] std::string binary_collated(const std::string& text) const override {
    return fmt::format("encode({})", text);
  }
  [[nodiscard]] std::string slice_condition(const Slice& slice) const override {
    return fmt::format("rowid >= {}{}", slice.from, slice.to ? fmt::format(" AND rowid < {}", *slice.to) : "");
  }
};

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
  };
  const auto found = types.find(name.substr(0, name.find('(')));
  return found != types.end() ? found->second : Type{};
}

// Blobs are spelt as PostgreSQL spells them. JSON becomes text too, or to_json would round its numbers in a list.
std::string text_of(const std::string& value, const std::string& type, Kind kind) {
  if (kind == Kind::bytes) return fmt::format("('\\x' || lower(hex({})))", value);
  const bool nested = kind == Kind::json && type != "JSON";
  return fmt::format("CAST({} AS VARCHAR)", nested ? fmt::format("to_json({})", value) : value);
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

class DuckdbEngine final : public Engine {
 public:
  explicit DuckdbEngine(const ConnectionSpec& spec) : spec_(spec), path_(database_path(spec)) {}

  std::unique_ptr<Transport> connect(const std::stop_token& /*stop*/) override { return open_transport(spec_); }

  std::shared_ptr<const SqlTable> describe(Endpoint& endpoint, const std::string& name,
                                           const std::stop_token& stop) override {
    for (auto parts : readings_of(name)) {
      if (parts.size() == 1) parts.insert(parts.begin(), "main");
      const std::string relation = quoted_path(parts);
      // The catalogue is asked first, because DESCRIBE would take an unknown name such as orders.csv for a file.
      const std::string named = names_match(parts);
      const TextRows keys = endpoint.fetch(keys_query(named), stop);
      const auto views =
          "SELECT 1 FROM (SELECT database_name, schema_name, view_name AS table_name FROM duckdb_views()) WHERE " +
          named;
      if (keys.empty() && endpoint.fetch(views, stop).empty()) continue;
      const TextRows columns = endpoint.fetch("DESCRIBE " + relation, stop);
      auto table = std::make_shared<SqlTable>();
      table->dialect = std::make_shared<DuckdbDialect>();
      table->relation = relation;
      const std::string& schema = parts[parts.size() - 2];
      table->info.name = schema + "." + parts.back();
      table->info.identity = file_identity(path_) + "/" + boost::algorithm::to_lower_copy(table->info.name);
      table->info.location = path_;
      for (const auto& row : columns) table->info.columns.push_back(column_of(row[0], row[1]));
      add_keys(keys, columns, table->info);
      add_extent(*table);
      return table;
    }
    return nullptr;
  }

 private:
  // Slices let several threads hash the rows. A checkpoint may renumber them, so any write ends the generation.
  void add_extent(SqlTable& table) const {
    constexpr std::int64_t kRowGroup = 122'880;
    TableInfo& info = table.info;
    const auto hides_rowid = [](const Column& column) { return same_ignoring_case(column.name, "rowid"); };
    if (!info.estimated_rows || std::ranges::any_of(info.columns, hides_rowid)) return;
    info.extent = {static_cast<std::int64_t>(*info.estimated_rows), kRowGroup, file_version(path_), true};
    info.parallelism = std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, spec_.max_connections);
    table.generation = [path = path_](Endpoint&, const std::stop_token&) { return file_version(path); };
  }

  static std::string names_match(const std::vector<std::string>& parts) {
    const auto part = [&](std::size_t from_end) { return quoted_with('\'', parts[parts.size() - 1 - from_end]); };
    return fmt::format(
        "lower(database_name) = lower({}) AND lower(schema_name) = lower({}) AND lower(table_name) = lower({})",
        parts.size() > 2 ? part(2) : "current_database()", part(1), part(0));
  }

  // One row with the size, then one for each column of each key.
  static std::string keys_query(const std::string& named) {
    return fmt::format(
        "SELECT -1, 'ROWS', CAST(estimated_size AS VARCHAR) FROM duckdb_tables() WHERE {0} UNION ALL "
        "SELECT constraint_index, constraint_type, unnest(constraint_column_names) FROM duckdb_constraints() "
        "WHERE {0} AND constraint_type IN ('PRIMARY KEY', 'UNIQUE')",
        named);
  }

  static void add_keys(const TextRows& rows, const TextRows& columns, TableInfo& info) {
    std::map<std::string, std::vector<std::string>> keys;
    for (const auto& row : rows) {
      if (row[1] == "ROWS") {
        info.estimated_rows = std::stoull(row[2]);
        continue;
      }
      keys[row[0]].push_back(row[2]);
      if (row[1] == "PRIMARY KEY") info.primary_key.push_back(row[2]);
    }
    const auto not_null = [&](const std::string& name) {
      return std::ranges::any_of(columns, [&](const auto& column) { return column[0] == name && column[2] == "NO"; });
    };
    for (const auto& [index, names] : keys) {
      if (std::ranges::all_of(names, not_null)) info.unique_keys.push_back(names);
    }
  }

  ConnectionSpec spec_;
  std::filesystem::path path_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const ConnectionSpec& spec) { return std::make_unique<DuckdbEngine>(spec); }

}  // namespace driftd::duckdb
