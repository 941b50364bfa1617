#include "connectors/repair/target.h"

#include <fmt/format.h>

#include "core/error.h"

namespace driftd::repair {
namespace {

auto* spelling_of(const ConnectionSpec& connection) {
  switch (connection.driver) {
    case Driver::postgres:
      return &postgres_spelling;
    case Driver::mysql:
      return &mysql_spelling;
    case Driver::duckdb:
      return &duckdb_spelling;
    case Driver::sqlite:
      return &sqlite_spelling;
    default:
      refuse(fmt::format("the target '{}' is {}; scripts are written for PostgreSQL, MySQL, MariaDB, DuckDB and SQLite",
                         connection.name,
                         connection.driver == Driver::files ? "a set of files" : "on Snowflake or Trino"));
  }
}

// Clients drop a carriage return, and some of MySQL's take a backslash before a backtick for an escape.
void require_safe_name(const std::string& quoted) {
  if (quoted.find('\r') != std::string::npos || (quoted.starts_with('`') && quoted.find("\\`") != std::string::npos))
    refuse(fmt::format("a command-line client would misread the name {:?}", quoted));
}

}  // namespace

void refuse(const std::string& cause) { throw Error(ErrorKind::schema, cause); }

Target::Target(const std::shared_ptr<Endpoint>& connection, const std::string& name, const std::stop_token& stop)
    : endpoint(connection) {
  auto* const make_spelling = spelling_of(endpoint->spec());
  table = endpoint->describe(name, stop);
  spelling = make_spelling(*table);
  const Questions questions = spelling->questions();
  for (const auto& row : endpoint->fetch(questions.obstacles, stop))
    refuse(fmt::format("the target {} {}", table->info.name, row[0]));
  for (const auto& row : endpoint->fetch(questions.columns, stop))
    columns[row[0]] = {row[1] == "1", row[2] == "1", row[3] == "1", row[4] == "1", row[5] == "1", row[6]};
  for (const auto& row : endpoint->fetch(questions.unique, stop)) unique[row[0]].push_back(row[1]);
  for (const auto& row : endpoint->fetch(questions.cascades, stop)) cascades_to = row[0];
  require_safe_name(table->relation);
  for (const Column& column : table->info.columns) require_safe_name(name_of(column));
}

}  // namespace driftd::repair
