#include "connectors/mysql/catalogue.h"

#include <fmt/format.h>

#include "connectors/mysql/dialect.h"

namespace driftd::mysql {

Catalogue list_tables(Endpoint& endpoint, const TableScope& scope, const std::stop_token& stop) {
  const SchemaTests tests{
      .column = "CONVERT(TABLE_SCHEMA USING utf8mb4) COLLATE utf8mb4_bin",
      .is_default = "TABLE_SCHEMA = DATABASE()",
      .is_users = "TABLE_SCHEMA NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')",
      .literal = literal};
  return fetch_catalogue(
      endpoint,
      fmt::format("SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE NOT IN ('BASE TABLE', 'SYSTEM VERSIONED'), {} "
                  "FROM information_schema.TABLES WHERE {}",
                  tests.is_default, tests.condition(scope)),
      "", stop);
}

}  // namespace driftd::mysql
