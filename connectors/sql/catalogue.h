#pragma once

#include <compare>
#include <initializer_list>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace driftd {

class Endpoint;

// Where to look for tables. Letter case is ignored.
struct TableScope {
  std::string catalog;       // Trino's catalog or Snowflake's database. Empty: the connection's.
  std::string schema;        // Empty: where a name without a schema is found.
  bool all_schemas = false;  // All but the engine's own.

  auto operator<=>(const TableScope&) const = default;
};

struct ListedTable {
  std::string schema;  // Empty for files.
  std::string name;
  std::string path;      // As a comparison would name it.
  bool is_view = false;  // Or anything else whose rows are not its own.
  bool in_default_schema = false;
  // The paths of the tables that hold all of its rows and columns too, as a partitioned table does for a partition.
  std::vector<std::string> ancestors;
};

using Catalogue = std::vector<ListedTable>;

// Joins the parts that are not empty with dots, quoting those that hold a dot or a quote.
[[nodiscard]] std::string table_path(std::initializer_list<std::string_view> parts);

// How an engine with an information schema, or the like, spells a scope.
struct SchemaTests {
  std::string column;
  std::string is_default;
  std::string is_users;  // Not one of the engine's own.
  std::string (*literal)(std::string_view);

  [[nodiscard]] std::string condition(const TableScope& scope) const;
};

// From rows of a schema, a name, and 0 or 1 for a view and for the default schema.
[[nodiscard]] Catalogue fetch_catalogue(Endpoint& endpoint, const std::string& sql, std::string_view catalog,
                                        const std::stop_token& stop);

}  // namespace driftd
