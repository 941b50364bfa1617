#include "connectors/mysql/engine.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <boost/algorithm/string/replace.hpp>

#include "connectors/mysql/columns.h"
#include "connectors/mysql/dialect.h"
#include "connectors/mysql/transport.h"
#include "connectors/sql/settings.h"
#include "connectors/sql/user_sql.h"

namespace driftd::mysql {
namespace {

// A select list of what all tables of the server have in common.
std::string server_facts() {
  return fmt::format("{}, @@version LIKE '%MariaDB%', UTC_TIMESTAMP(6), DATABASE()", kServerIdentity);
}

// Of information_schema.TABLES.
struct Listing {
  std::string schema;
  std::string name;
  bool is_view = false;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::vector<std::string> server_facts;
};

std::optional<Listing> find_table(Endpoint& endpoint, const std::vector<std::string>& parts,
                                  const std::stop_token& stop) {
  if (parts.size() > 2) return std::nullopt;
  const std::string schema = parts.size() > 1 ? literal(parts[0]) : "DATABASE()";
  // The first test opens one table, while the second goes through the names of all.
  for (const char* test :
       {"{} = {}", "LOWER(CONVERT({} USING utf8mb4)) = LOWER(CONVERT({} USING utf8mb4)) COLLATE utf8mb4_bin"}) {
    const TextRows found = endpoint.fetch(
        fmt::format("SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE LIKE '%VIEW', COALESCE(TABLE_ROWS, 0), "
                    "COALESCE(DATA_LENGTH, 0), {} FROM information_schema.TABLES WHERE {} AND {} ORDER BY 1, 2",
                    server_facts(), fmt::format(fmt::runtime(test), "TABLE_SCHEMA", schema),
                    fmt::format(fmt::runtime(test), "TABLE_NAME", literal(parts.back()))),
        stop);
    if (found.empty()) continue;
    if (found.size() > 1) {
      throw Error(ErrorKind::schema,
                  fmt::format("connection '{}': the table name '{}' is ambiguous: it could mean {}.{} or {}.{}",
                              endpoint.spec().name, parts.back(), found[0][0], found[0][1], found[1][0], found[1][1]));
    }
    const auto& row = found[0];
    return Listing{
        row[0], row[1], row[2] == "1", std::stoull(row[3]), std::stoull(row[4]), {row.begin() + 5, row.end()}};
  }
  return std::nullopt;
}

std::string about(const Table& table) {
  return fmt::format("TABLE_SCHEMA = {} AND TABLE_NAME = {}", literal(table.schema), literal(table.name));
}

// By name, because * leaves out invisible columns.
void add_columns(Endpoint& endpoint, Table& table, const std::stop_token& stop) {
  const TextRows declared = endpoint.fetch(
      fmt::format("SELECT COLUMN_NAME, COLUMN_TYPE, IS_NULLABLE, COLLATION_NAME FROM information_schema.COLUMNS "
                  "WHERE {} ORDER BY ORDINAL_POSITION",
                  about(table)),
      stop);
  std::string list;
  for (const auto& row : declared) list += backticked(row[0]) + ", ";
  // The catalogue leaves out columns that the user may not read, which would go unchecked. The * refuses such a table.
  const auto types =
      result_columns(endpoint, fmt::format("SELECT {0}{1}.* FROM {1} LIMIT 0", list, table.relation), stop).types;
  auto& columns = table.info.columns;
  if (table.is_view) {
    const std::string select = fmt::format("SELECT {} FROM {}", list.substr(0, list.size() - 2), table.relation);
    columns = columns_of(endpoint, select, table.mariadb, stop);
  }
  for (std::size_t index = 0; index < declared.size(); ++index) {
    const auto& row = declared[index];
    if (!table.is_view)
      columns.emplace_back(column_of(row[0], types.at(index), table.mariadb, row[3])).nullable = row[2] == "YES";
    if (columns.at(index).kind != Kind::json) columns[index].type = row[1];
  }
}

void add_indexes(Endpoint& endpoint, Table& table, const std::stop_token& stop) {
  struct Index {
    std::vector<std::string> names;
    bool unique = true;
  };
  std::map<std::string, Index> indexes;
  TableInfo& info = table.info;
  for (const auto& row : endpoint.fetch(
           fmt::format("SELECT INDEX_NAME, COLUMN_NAME, NON_UNIQUE = 0 AND NULLABLE = '', SEQ_IN_INDEX = 1 AND "
                       "INDEX_TYPE = 'BTREE', SEQ_IN_INDEX = 1 AND SUB_PART IS NULL FROM information_schema.STATISTICS "
                       "WHERE {} ORDER BY SEQ_IN_INDEX",
                       about(table)),
           stop)) {
    const auto column = std::ranges::find(info.columns, row[1], &Column::name);
    const bool known = column != info.columns.end();  // Else it is an expression.
    Index& index = indexes[row[0]];
    index.names.push_back(row[1]);
    index.unique = index.unique && known && row[2] == "1";
    if (known && row[3] == "1" && column->expression == backticked(column->name)) column->indexed = true;
    if (known && row[0] == "PRIMARY" && row[4] == "1")
      table.lies_in_order_of = order_by_primary_key(*column, table.mariadb);
  }
  info.primary_key = indexes["PRIMARY"].names;
  for (const auto& [name, index] : indexes) {
    if (index.unique && !index.names.empty()) info.unique_keys.push_back(index.names);
  }
}

class MysqlEngine final : public Engine, public FunctionCatalogue {
 public:
  explicit MysqlEngine(ConnectionSpec spec) : spec_(std::move(spec)) {}

  std::unique_ptr<Transport> connect(const std::stop_token& stop) override { return open_transport(spec_, stop); }

  std::shared_ptr<const SqlTable> describe(Endpoint& endpoint, const std::string& name,
                                           const std::stop_token& stop) override {
    auto readings = readings_of(name);
    if (name.find('`') != std::string::npos)
      readings.push_back(readings_of(boost::algorithm::replace_all_copy(name, "`", "\"")).front());
    for (const auto& parts : readings) {
      if (const auto listing = find_table(endpoint, parts, stop)) return table_from(*listing, endpoint, stop);
    }
    if (readings.front().size() > 1 || spec_.settings.contains("database")) return nullptr;
    throw Error(ErrorKind::schema, fmt::format("connection '{0}' has no database: set one, or write the table '{1}' as "
                                               "DATABASE.{1}",
                                               spec_.name, name));
  }

  std::shared_ptr<SqlTable> describe_query(Endpoint& endpoint, const std::string& select,
                                           const std::stop_token& stop) override {
    const auto table = on_server(endpoint.fetch("SELECT " + server_facts(), stop).at(0), endpoint);
    table->info.columns = columns_of(endpoint, select, table->mariadb, stop);
    return table;
  }

  // What a function declares about its reads is not enforced, so every stored one counts.
  [[nodiscard]] std::string reading_functions_query(const std::string& names) const override {
    return fmt::format(
        "SELECT 1 FROM information_schema.ROUTINES WHERE ROUTINE_TYPE = 'FUNCTION' AND LOWER(ROUTINE_NAME) IN ({})",
        names);
  }

  [[nodiscard]] Lexis lexis() const override { return {.backslash_escapes = true, .backticks = true, .mysql = true}; }
  [[nodiscard]] std::vector<ProbeType> probe_types() const override { return mysql::probe_types(mariadb_); }

 private:
  std::shared_ptr<Table> on_server(const std::vector<std::string>& facts, const Endpoint& endpoint) {
    const Moment now = to_moment(Text{facts[2]}).value();
    auto table = std::make_shared<Table>();
    table->server = facts[0];
    mariadb_ = table->mariadb = facts[1] == "1";
    table->dialect = make_dialect(table->mariadb);
    table->info.location =
        fmt::format("{}{}:{}/{}", setting(spec_, "socket"), setting(spec_, "host"), setting(spec_, "port"), facts[3]);
    table->info.parallelism = spec_.max_connections;
    table->info.is_server = true;
    table->info.lacks_native_hash = true;
    table->info.clock_offset =
        Instant(std::chrono::seconds(now.seconds) + Duration(now.nanos / 1000)) - endpoint.clock().now();
    return table;
  }

  std::shared_ptr<const SqlTable> table_from(const Listing& listing, Endpoint& endpoint, const std::stop_token& stop) {
    const auto table = on_server(listing.server_facts, endpoint);
    table->schema = listing.schema;
    table->name = listing.name;
    table->is_view = listing.is_view;
    table->relation = backticked(listing.schema) + "." + backticked(listing.name);
    TableInfo& info = table->info;
    info.name = listing.schema + "." + listing.name;
    info.identity = table->server + "/" + table->relation;
    add_columns(endpoint, *table, stop);
    if (!listing.is_view) {
      info.estimated_rows = listing.rows;
      info.estimated_bytes = listing.bytes;
      add_indexes(endpoint, *table, stop);
    }
    const auto key =
        std::ranges::find(info.columns, info.primary_key.empty() ? "" : info.primary_key.front(), &Column::name);
    if (key != info.columns.end() && key->indexed)
      table->dialect = make_dialect(table->mariadb, add_extent(endpoint, *key, listing.bytes, *table, stop));
    // A row's position follows from its key, whatever is done to the table.
    table->generation = [generation = info.extent.generation](Endpoint&, const std::stop_token&) { return generation; };
    return table;
  }

  ConnectionSpec spec_;
  std::atomic<bool> mariadb_ = false;  // As last described.
};

}  // namespace

std::unique_ptr<Engine> make_engine(const ConnectionSpec& spec) { return std::make_unique<MysqlEngine>(spec); }

}  // namespace driftd::mysql
