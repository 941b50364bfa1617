#include "daemon/explore/query.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "connectors/sql/user_sql.h"
#include "daemon/explore/lone_table.h"
#include "daemon/report/output.h"

namespace driftd {
namespace {

// Names the files `t`, and also as their file or folder is named, up to the first dot.
std::string with_files(const SqlTable& files, const std::string& select) {
  std::vector<std::string> names;
  names.reserve(files.info.columns.size());
  for (const Column& column : files.info.columns) names.push_back(quoted_name(column.name));
  const std::string name = std::filesystem::path(files.info.name).filename();
  const std::string stem = name.substr(0, name.find('.'));
  const bool own_name = !stem.empty() && !find_name({"t"}, stem);
  return fmt::format("(WITH t AS (SELECT {} FROM {}){} SELECT * FROM {} AS answer)",
                     names.empty() ? "*" : fmt::to_string(fmt::join(names, ", ")), files.relation,
                     own_name ? fmt::format(", {} AS (SELECT * FROM t)", quoted_name(stem)) : "", select);
}

// Some servers ignore the order of a subquery, so a statement is sent as it is wherever its result can be read so.
bool reads_plain_result(Driver driver, const std::vector<Column>& columns) {
  const auto nested = [](const Column& column) { return column.array || column.kind == Kind::json; };
  return driver == Driver::postgres || driver == Driver::mysql ||
         (driver == Driver::trino && std::ranges::none_of(columns, nested));
}

// What cannot stand in a FROM clause is no query, and never runs.
std::shared_ptr<const SqlTable> describe_answer(Endpoint& endpoint, const std::string& relation,
                                                const std::stop_token& stop) {
  try {
    return endpoint.describe_query("SELECT * FROM " + relation, stop);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::query) throw;
    throw Error(error.kind(), fmt::format("the query must be one valid SELECT: {}", error.what()));
  }
}

}  // namespace

ExitCode run_query(const Location& location, const QueryArguments& arguments) {
  bool printed = false;
  const auto print = [&](std::string_view text) {
    printed = true;
    print_out(text);
  };
  const auto work = [&](const std::shared_ptr<Endpoint>& endpoint, const std::stop_token& stop) {
    const Driver driver = location.connection.driver;
    const std::string select = enclose(arguments.sql, endpoint->engine().lexis(), "the query").text;
    const auto files =
        driver == Driver::files && !location.table.empty() ? endpoint->describe(location.table, stop) : nullptr;
    const std::string relation = (files ? with_files(*files, select) : select) + " AS answer";
    const auto answer = describe_answer(*endpoint, relation, stop);
    const std::vector<Column>& columns = answer->info.columns;
    Query query = select_from(*answer->dialect, columns, relation);
    if (reads_plain_result(driver, columns)) {
      query.sql = select.substr(1, select.size() - 2);
      std::ranges::replace_if(query.kinds, [](Kind kind) { return kind != Kind::bytes; }, Kind::text);
    }
    TableWriter writer(arguments.format, headings_of(columns), print);
    endpoint->run(query, stop, [&](std::span<const Value> values) { writer.add(row_of(columns, values)); });
    if (files) files->snapshot->require_intact(*endpoint, stop);
    writer.finish();
  };
  work_on(location, work, [&] { return !printed; });
  return ExitCode::ok;
}

}  // namespace driftd
