#include "connectors/postgres/engine.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include "connectors/postgres/columns.h"
#include "connectors/postgres/dialect.h"
#include "connectors/postgres/heap.h"
#include "connectors/postgres/transport.h"
#include "connectors/sql/user_sql.h"

namespace driftd::postgres {
namespace {

constexpr int kHasPageRangeScans = 140000;
constexpr double kFirstSliceBytes = 16 << 20;

// The heaps that hold a relation's rows: itself, or its partitions.
std::string heaps_of(std::string_view relation) {
  return fmt::format(
      "FROM pg_class h WHERE h.oid = ANY (ARRAY(SELECT relid::oid FROM pg_partition_tree({0})) || {0}) AND h.relkind "
      "<> 'p'",
      relation);
}

// Seeded with the slots in a page, so that a sweep that was saved with other positions starts again.
std::string generation_of_heaps() {
  return fmt::format("hashtextextended(string_agg(h.relfilenode::text, ',' ORDER BY h.oid), {})", kSlotsInAPage);
}

// The row of facts_query, in its order.
struct Facts {
  explicit Facts(const std::vector<std::string>& row) : next(row.begin()) {}

  std::vector<std::string>::const_iterator next;
  std::string oid = *next++;
  std::string schema = *next++;
  std::string name = *next++;
  std::string cluster = *next++;
  std::string database = *next++;
  std::string server = *next++;
  int version = std::stoi(*next++);
  std::string encoding = *next++;
  bool in_recovery = *next++ == "t";
  bool subscribed = *next++ == "t";
  bool synchronous = *next++ == "t";
  std::string now = *next++;
  bool inherited = *next++ == "t";
  bool may_read_system_columns = *next++ == "t";
  bool may_read = *next++ == "t";
  bool is_view = *next++ == "t";
  bool partitioned = *next++ == "t";
  std::string indexes = *next++;
  bool all_heaps = *next++ == "t";
  std::string pages = *next++;
  std::string bytes = *next++;
  std::string rows = *next++;
  std::string files = *next++;
};

std::string facts_query(const std::string& relation) {
  return fmt::format(
      "SELECT c.oid, (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace), c.relname, "
      "(pg_control_system()).system_identifier, current_database(), "
      "pg_postmaster_start_time() || current_setting('port'), current_setting('server_version_num'), "
      "getdatabaseencoding(), pg_is_in_recovery(), EXISTS (SELECT FROM pg_subscription_rel), "
      "current_setting('synchronous_standby_names') <> '', clock_timestamp(), "
      "c.relhassubclass AND c.relkind <> 'p', has_table_privilege(c.oid, 'SELECT'), "
      "has_any_column_privilege(c.oid, 'SELECT'), c.relkind IN ('v', 'm'), c.relkind = 'p', "
      "(SELECT string_agg(concat_ws(' ', indisprimary, indisunique, (SELECT relam FROM pg_class WHERE oid = "
      "indexrelid), "
      "array_to_string(indkey[0:indnkeyatts - 1], ' ')), ',') "
      "FROM pg_index WHERE indrelid = c.oid AND indisvalid AND indpred IS NULL), s.* "
      "FROM pg_class c, LATERAL (SELECT bool_and(h.relam = 2), "
      "max(pg_relation_size(h.oid)) / current_setting('block_size')::int, "
      "sum(pg_relation_size(h.oid) + coalesce(pg_relation_size(h.reltoastrelid), 0)), "
      "sum(pg_relation_size(h.oid) / current_setting('block_size')::int * "
      "CASE WHEN h.reltuples > 0 AND h.relpages > 0 THEN h.reltuples / h.relpages ELSE 80 END)::int8, {} {}) s "
      "WHERE c.oid = to_regclass({}) AND c.relkind IN ('r', 'p', 'v', 'm', 'f')",
      generation_of_heaps(), heaps_of("c.oid"), literal(relation));
}

// The name of the one table that matches when case is ignored.
std::optional<std::string> find_ignoring_case(Endpoint& endpoint, const std::vector<std::string>& parts,
                                              const std::stop_token& stop) {
  const std::string in_schema = parts.size() > 1 ? fmt::format("lower(n.nspname::text COLLATE \"default\") = lower({})",
                                                               literal(parts[parts.size() - 2]))
                                                 : "pg_table_is_visible(c.oid)";
  const TextRows found = endpoint.fetch(
      fmt::format(
          "SELECT format('%I.%I', n.nspname, c.relname) FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace "
          "WHERE lower(c.relname::text COLLATE \"default\") = lower({}) AND {} AND c.relkind IN ('r', 'p', 'v', 'm', "
          "'f') ORDER BY 1",
          literal(parts.back()), in_schema),
      stop);
  if (found.size() > 1) {
    throw Error(ErrorKind::schema,
                fmt::format("connection '{}': the table name '{}' is ambiguous: it could mean {} or {}",
                            endpoint.spec().name, parts.back(), found[0][0], found[1][0]));
  }
  return found.empty() ? std::nullopt : std::optional(found[0][0]);
}

std::vector<std::string> split(const std::string& text, const char* separator) {
  std::vector<std::string> parts;
  if (!text.empty()) boost::algorithm::split(parts, text, boost::algorithm::is_any_of(separator));
  return parts;
}

// `index` is: primary, unique, access method, then the columns' numbers, with zero for an expression.
void add_index(const std::vector<std::string>& index, bool covers_all_rows, std::vector<Attribute>& attributes,
               TableInfo& info) {
  const bool btree = index[2] == "403";
  const bool brin = index[2] == "3580";
  std::vector<std::string> names;
  bool never_null = true;
  for (const std::string& number : std::span(index).subspan(3)) {
    const auto attribute = std::ranges::find(attributes, number, &Attribute::number);
    if (attribute == attributes.end()) return;
    Column& column = attribute->column;
    const bool as_stored = column.expression == quoted_name(column.name);
    if (as_stored && names.empty() && (btree || (brin && column.kind == Kind::timestamp))) column.indexed = true;
    never_null = never_null && attribute->not_null;
    names.push_back(column.name);
  }
  if (index[0] == "t") info.primary_key = names;
  if (index[1] == "t" && btree && never_null && covers_all_rows) info.unique_keys.push_back(names);
}

// The mark starts with the oldest transaction that was running. The age of a frozen row means nothing, so some of
// those match too.
std::string written_since(const std::string& mark) {
  return fmt::format("age(xmin) BETWEEN 0 AND age('{}'::xid)", static_cast<std::uint32_t>(std::stoull(mark)));
}

// By the last ANALYZE, at most about one row in a hundred lies apart from its neighbours. Only for an integer.
decltype(SqlTable::lies_in_order_of) order_from_statistics(const Table& table) {
  return [query = fmt::format("SELECT 1 FROM pg_stats WHERE schemaname = {} AND tablename = {} AND correlation >= 0.99",
                              literal(table.schema), literal(table.name))](const Column& column, Endpoint& endpoint,
                                                                           const std::stop_token& stop) {
    return column.kind == Kind::integer &&
           !endpoint.fetch(fmt::format("{} AND attname = {}", query, literal(column.name)), stop).empty();
  };
}

void add_storage(const Facts& facts, Table& table) {
  if (!facts.all_heaps || facts.inherited) return;
  table.info.estimated_rows = std::stoull(facts.rows);
  table.info.estimated_bytes = std::stoull(facts.bytes);
  table.lies_in_order_of = order_from_statistics(table);
  if (!facts.may_read_system_columns) return;
  table.version = "xmin";
  if (facts.version < kHasPageRangeScans) return;
  const auto pages = std::stoll(facts.pages);
  const double share = std::min(1.0, kFirstSliceBytes / std::max(std::stod(facts.bytes), 1.0));
  const auto first_pages = 1 + static_cast<std::int64_t>(static_cast<double>(pages) * share);
  table.info.extent = {pages * kSlotsInAPage, first_pages * kSlotsInAPage, facts.files};
  if (!facts.partitioned) {
    table.info.extent.position = heap_position();
    table.slice_loop = heap_loop();
  }
  // A standby's snapshot does not list the running transactions.
  table.write_mark_query = "SELECT concat_ws(' ', pg_current_snapshot(), pg_last_wal_replay_lsn())";
  table.written_since = written_since;
  table.generation = generation_from(
      fmt::format("SELECT {} {}", generation_of_heaps(), heaps_of(fmt::format("'{}'::oid", table.oid))));
}

class PostgresEngine final : public Engine, public FunctionCatalogue {
 public:
  explicit PostgresEngine(ConnectionSpec spec) : spec_(std::move(spec)) {}

  std::unique_ptr<Transport> connect(const std::stop_token& stop) override { return open_transport(spec_, stop); }

  std::shared_ptr<const SqlTable> describe(Endpoint& endpoint, const std::string& name,
                                           const std::stop_token& stop) override {
    for (const auto& parts : readings_of(name)) {
      TextRows facts = endpoint.fetch(facts_query(quoted_path(parts)), stop);
      if (facts.empty()) {
        if (const auto found = find_ignoring_case(endpoint, parts, stop))
          facts = endpoint.fetch(facts_query(*found), stop);
      }
      if (!facts.empty()) return table_from(Facts(facts[0]), endpoint, stop);
    }
    return nullptr;
  }

  std::shared_ptr<SqlTable> describe_query(Endpoint& endpoint, const std::string& select,
                                           const std::stop_token& stop) override {
    // Any table serves to learn the facts of its server.
    auto table = on_server(Facts(endpoint.fetch(facts_query("pg_catalog.pg_class"), stop).at(0)), endpoint);
    for (Attribute& attribute : describe_result(endpoint, select, stop))
      table->info.columns.push_back(std::move(attribute.column));
    return table;
  }

  // Namespace 11 is pg_catalog, and languages 12 and 13 are the server's own and C.
  [[nodiscard]] std::string reading_functions_query(const std::string& names) const override {
    return fmt::format(
        "SELECT 1 FROM pg_proc WHERE lower(proname) IN ({}) AND pronamespace <> 11 AND provolatile <> 'i' AND "
        "prolang NOT IN (12, 13)",
        names);
  }

  [[nodiscard]] Lexis lexis() const override { return {.postgres = true}; }

  [[nodiscard]] std::vector<ProbeType> probe_types() const override { return postgres::probe_types(); }

 private:
  [[nodiscard]] std::shared_ptr<Table> on_server(const Facts& facts, const Endpoint& endpoint) const {
    const Moment server_now = to_moment(Text{facts.now}).value();
    auto table = std::make_shared<Table>();
    table->in_recovery = facts.in_recovery;
    table->dialect = make_dialect(facts.version, facts.encoding == "UTF8");
    table->server = facts.server;
    TableInfo& info = table->info;
    info.location = facts.cluster + "/" + facts.database;
    info.parallelism = spec_.max_connections;
    info.is_server = true;
    info.clock_offset =
        Instant(std::chrono::seconds(server_now.seconds) + Duration(server_now.nanos / 1000)) - endpoint.clock().now();
    return table;
  }

  std::shared_ptr<const SqlTable> table_from(const Facts& facts, Endpoint& endpoint,
                                             const std::stop_token& stop) const {
    auto table = on_server(facts, endpoint);
    table->oid = facts.oid;
    table->schema = facts.schema;
    table->name = facts.name;
    table->has_synchronous_standby = facts.synchronous;
    table->is_subscribed = facts.subscribed;
    table->relation = quoted_path(std::array{table->schema, table->name});
    TableInfo& info = table->info;
    info.name = table->schema + "." + table->name;
    if (!facts.may_read) {
      throw Error(
          ErrorKind::permission,
          fmt::format("connection '{}': permission denied for table {}; grant SELECT on it", spec_.name, info.name));
    }
    info.identity = fmt::format("{}/{}/{}", info.location, table->server, table->oid);
    add_storage(facts, *table);
    auto attributes = describe_columns(endpoint, table->oid, stop);
    for (const std::string& index : split(facts.indexes, ","))
      add_index(split(index, " "), !facts.inherited, attributes, info);
    for (Attribute& attribute : attributes) {
      if (!facts.is_view) attribute.column.nullable = !attribute.not_null;
      info.columns.push_back(std::move(attribute.column));
    }
    return table;
  }

  ConnectionSpec spec_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const ConnectionSpec& spec) { return std::make_unique<PostgresEngine>(spec); }

}  // namespace driftd::postgres
