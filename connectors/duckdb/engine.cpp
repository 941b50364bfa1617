#include "connectors/duckdb/engine.h"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <map>
#include <thread>

#include "connectors/duckdb/dialect.h"
#include "connectors/duckdb/transport.h"
#include "connectors/sql/embedded.h"
#include "connectors/sql/endpoint.h"
#include "core/values/text.h"

namespace driftd::duckdb {
namespace {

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
      for (const auto& row : columns) {
        Column& column = table->info.columns.emplace_back(column_of(row[0], row[1]));
        if (!keys.empty()) column.nullable = row[2] != "NO";  // A view has no row there.
      }
      add_keys(keys, columns, table->info);
      add_extent(*table);
      return table;
    }
    return nullptr;
  }

  std::shared_ptr<SqlTable> describe_query(Endpoint& endpoint, const std::string& select,
                                           const std::stop_token& stop) override {
    auto table = std::make_shared<SqlTable>();
    table->dialect = std::make_shared<DuckdbDialect>();
    table->info.location = path_;
    for (const auto& row : endpoint.fetch("DESCRIBE " + select, stop))
      table->info.columns.push_back(column_of(row[0], row[1]));
    return table;
  }

  [[nodiscard]] Lexis lexis() const override { return {.postgres = true}; }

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
