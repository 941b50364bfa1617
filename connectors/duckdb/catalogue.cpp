#include "connectors/duckdb/catalogue.h"

#include <fmt/format.h>

#include "connectors/sql/dialect.h"

namespace driftd::duckdb {

Catalogue list_tables(Endpoint& endpoint, const TableScope& scope, const std::stop_token& stop) {
  const SchemaTests tests{.column = "table_schema",
                          .is_default = "table_schema = 'main'",
                          .is_users = "true",
                          .literal = [](std::string_view text) { return quoted_with('\'', text); }};
  return fetch_catalogue(endpoint,
                         fmt::format("SELECT table_schema, table_name, (table_type = 'VIEW')::int, ({})::int "
                                     "FROM information_schema.tables WHERE table_catalog = current_database() AND {}",
                                     tests.is_default, tests.condition(scope)),
                         "", stop);
}

}  // namespace driftd::duckdb
