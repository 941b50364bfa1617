#include "connectors/postgres/catalogue.h"

#include <fmt/format.h>

#include <map>

#include "connectors/postgres/dialect.h"
#include "connectors/sql/endpoint.h"

namespace driftd::postgres {
namespace {

constexpr std::string_view kIsVisible = "(n.nspname <> 'pg_catalog' AND pg_table_is_visible(c.oid))";

// Each table with one parent and no column of its own, and each of its ancestors.
constexpr std::string_view kAncestors =
    "WITH RECURSIVE link AS (SELECT inhrelid AS child, inhparent AS parent FROM pg_inherits WHERE NOT EXISTS "
    "(SELECT FROM pg_attribute WHERE attrelid = inhrelid AND attnum > 0 AND NOT attisdropped AND attinhcount = 0) "
    "AND NOT EXISTS (SELECT FROM pg_inherits other WHERE other.inhrelid = pg_inherits.inhrelid AND inhseqno > 1)), "
    "line AS (SELECT * FROM link UNION SELECT line.child, link.parent FROM line JOIN link ON link.child = line.parent) "
    "SELECT cn.nspname, cc.relname, n.nspname, c.relname FROM line "
    "JOIN pg_class cc ON cc.oid = child AND cc.relkind IN ('r', 'p', 'f') JOIN pg_namespace cn ON cn.oid = "
    "cc.relnamespace JOIN pg_class c ON c.oid = parent JOIN pg_namespace n ON n.oid = c.relnamespace";

}  // namespace

Catalogue list_tables(Endpoint& endpoint, const TableScope& scope, const std::stop_token& stop) {
  const SchemaTests tests{.column = "n.nspname::text COLLATE \"default\"",
                          .is_default = std::string(kIsVisible),
                          .is_users = "n.nspname <> 'information_schema' AND left(n.nspname, 3) <> 'pg_'",
                          .literal = literal};
  // Unlike the information schema, pg_class lists tables that the user may not read, whose checks then fail.
  Catalogue tables = fetch_catalogue(
      endpoint,
      fmt::format("SELECT n.nspname, c.relname, (c.relkind NOT IN ('r', 'p'))::int, {}::int FROM pg_class c "
                  "JOIN pg_namespace n ON n.oid = c.relnamespace "
                  "WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relpersistence <> 't' AND {}",
                  kIsVisible, tests.condition(scope)),
      "", stop);
  std::map<std::string, std::vector<std::string>> ancestors;
  for (const auto& row : endpoint.fetch(std::string(kAncestors), stop))
    ancestors[table_path({row[0], row[1]})].push_back(table_path({row[2], row[3]}));
  for (ListedTable& table : tables) table.ancestors = ancestors[table.path];
  return tables;
}

}  // namespace driftd::postgres
