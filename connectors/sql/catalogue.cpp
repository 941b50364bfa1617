#include "connectors/sql/catalogue.h"

#include <fmt/format.h>

#include "connectors/sql/endpoint.h"

namespace driftd {

std::string table_path(std::initializer_list<std::string_view> parts) {
  std::string path;
  for (const std::string_view part : parts) {
    if (part.empty()) continue;
    if (!path.empty()) path += '.';
    path += part.find_first_of(".\"") == std::string_view::npos ? std::string(part) : quoted_name(part);
  }
  return path;
}

std::string SchemaTests::condition(const TableScope& scope) const {
  if (scope.all_schemas) return is_users;
  return scope.schema.empty() ? is_default : fmt::format("lower({}) = lower({})", column, literal(scope.schema));
}

Catalogue fetch_catalogue(Endpoint& endpoint, const std::string& sql, std::string_view catalog,
                          const std::stop_token& stop) {
  Catalogue tables;
  for (const auto& row : endpoint.fetch(sql, stop)) {
    tables.push_back({.schema = row[0],
                      .name = row[1],
                      .path = table_path({catalog, row[0], row[1]}),
                      .is_view = row[2] == "1",
                      .in_default_schema = row[3] == "1"});
  }
  return tables;
}

}  // namespace driftd
