#include "connectors/sqlite/catalogue.h"

#include "core/values/text.h"

namespace driftd::sqlite {

Catalogue list_tables(Endpoint& endpoint, const TableScope& scope, const std::stop_token& stop) {
  if (!scope.schema.empty() && !same_ignoring_case(scope.schema, "main")) return {};
  return fetch_catalogue(endpoint,
                         "SELECT schema, name, type <> 'table', 1 FROM pragma_table_list "
                         "WHERE schema = 'main' AND substr(name, 1, 7) <> 'sqlite_'",
                         "", stop);
}

}  // namespace driftd::sqlite
