#include "daemon/explore/tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "connectors/sql/endpoint.h"

namespace driftd {
namespace {

constexpr std::size_t kNamedTables = 20;

}  // namespace

Catalogue tables_on_offer(Endpoint& endpoint) {
  const ConnectionSpec& spec = endpoint.spec();
  const bool narrowed = spec.settings.contains(spec.driver == Driver::mysql ? "database" : "schema");
  Catalogue tables = list_tables(endpoint, {.all_schemas = !narrowed}, {});
  std::erase_if(tables, [](const ListedTable& table) { return !table.ancestors.empty(); });
  return tables;
}

std::string short_path(const ListedTable& table) {
  const std::string name = table_path({table.name});
  return table.in_default_schema && table.path.ends_with("." + name) ? name : table.path;
}

void require_table(Location& location) {
  if (!location.table.empty()) return;
  const SystemClock clock;
  const Catalogue tables = tables_on_offer(*make_endpoint(location.connection, clock));
  const std::string& name = location.connection.name;
  if (tables.empty()) throw Error(ErrorKind::config, fmt::format("{}: {} has no tables", name, location.label));
  const std::string example = fmt::format("{}:{}", location.label, short_path(tables.front()));
  if (tables.size() > 1) {
    const auto names = tables | std::views::take(kNamedTables) | std::views::transform(short_path);
    throw Error(
        ErrorKind::config,
        fmt::format("{}: name a table, as in {}; there are: {}{}", name, example, fmt::join(names, ", "),
                    tables.size() > kNamedTables ? fmt::format(" and {} more", tables.size() - kNamedTables) : ""));
  }
  location.table = tables.front().path;
  location.label = example;
}

}  // namespace driftd
