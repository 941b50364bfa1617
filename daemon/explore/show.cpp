#include "daemon/explore/show.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/inspect/statistics.h"
#include "core/result_json.h"
#include "daemon/explore/lone_table.h"
#include "daemon/report/escape.h"
#include "daemon/report/output.h"
#include "daemon/report/text.h"

namespace driftd {
namespace {

using Type = TableColumn::Type;

struct Overview {
  TableInfo info;
  std::vector<ColumnStatistics> statistics;  // Empty, or for each column.
  Table first_rows;
};

// They are in the order of the primary key, if there is one.
Table first_rows_of(Endpoint& endpoint, const SqlTable& table, std::size_t count, const std::stop_token& stop) {
  const TableInfo& info = table.info;
  Table rows{headings_of(info.columns)};
  if (count == 0 || info.columns.empty()) return rows;
  std::string clauses = info.filter.empty() ? "" : " WHERE " + info.filter;
  // Several threads read files, and any of them may come first.
  if (clauses.empty() && endpoint.spec().driver == Driver::files && info.extent.positions > 0)
    clauses = " WHERE " + table.dialect->slice_condition({0, static_cast<std::int64_t>(count)});
  std::vector<std::string> key;
  key.reserve(info.primary_key.size());
  for (const std::string& name : info.primary_key)
    key.push_back(table.relation + "." + table.dialect->identifier(name));
  if (!key.empty()) clauses += fmt::format(" ORDER BY {}", fmt::join(key, ", "));
  endpoint.run(select_from(*table.dialect, info.columns, fmt::format("{}{} LIMIT {}", table.relation, clauses, count)),
               stop, [&](std::span<const Value> values) { rows.rows.push_back(row_of(info.columns, values)); });
  return rows;
}

bool in_key(const TableInfo& info, const Column& column) {
  return std::ranges::count(info.primary_key, column.name) > 0;
}

Table columns_table(const Overview& overview) {
  Table table{{{"column"}, {"type"}, {"constraint", Type::phrase}}};
  if (!overview.statistics.empty()) {
    table.columns.insert(table.columns.end(), {{"nulls", Type::number},
                                               {"null rate", Type::number},
                                               {"distinct", Type::number},
                                               {"min"},
                                               {"max"},
                                               {"mean", Type::number}});
  }
  for (std::size_t index = 0; const Column& column : overview.info.columns) {
    const char* const constraint = column.nullable == false ? "not null" : "";
    TableRow& row =
        table.rows.emplace_back(TableRow{column.name, column.type, in_key(overview.info, column) ? "key" : constraint});
    if (overview.statistics.empty()) continue;
    const auto& [rows, nulls, distinct, min, max, mean] = overview.statistics[index++];
    row.insert(row.end(),
               {std::to_string(nulls),
                rows > 0 ? fmt::format("{:.1f}%", 100.0 * static_cast<double>(nulls) / static_cast<double>(rows)) : "",
                distinct ? std::to_string(*distinct) : "", min.value_or(""), max.value_or(""),
                mean ? fmt::format("{:.8g}", *mean) : ""});
  }
  return table;
}

std::string as_json(const Overview& overview) {
  std::vector<std::string> columns;
  for (const Column& column : overview.info.columns) {
    const std::size_t index = columns.size();
    columns.push_back(json_object(
        {{"name", json_string(column.name)},
         {"type", json_string(column.type)},
         {"nullable", column.nullable ? json_bool(*column.nullable) : "null"},
         {"statistics", overview.statistics.empty() ? "null" : json_statistics(overview.statistics[index])}}));
  }
  std::string rows = render_table(overview.first_rows, Format::json);
  if (!rows.empty()) rows.pop_back();
  std::ranges::replace(rows, '\n', ',');
  return json_object({{"table", json_string(overview.info.name)},
                      {"rows", overview.statistics.empty() ? "null" : std::to_string(overview.statistics[0].rows)},
                      {"primary_key", json_array_of(overview.info.primary_key, json_string)},
                      {"columns", json_array(columns)},
                      {"first_rows", "[" + rows + "]"}}) +
         "\n";
}

std::string for_a_person(const Overview& overview, Format format) {
  const std::string& name = overview.info.name;
  std::string text = fmt::format("{}: ", format == Format::markdown ? markdown_code(name) : printable(name));
  if (!overview.statistics.empty()) text += counted(overview.statistics[0].rows, "row") + ", ";
  text += fmt::format("{}\n\n{}", counted(overview.info.columns.size(), "column"),
                      render_table(columns_table(overview), format));
  return overview.first_rows.rows.empty() ? text : text + "\n" + render_table(overview.first_rows, format);
}

}  // namespace

ExitCode show_table(const Location& location, const ShowArguments& arguments) {
  Overview overview;
  work_on(location, [&](const std::shared_ptr<Endpoint>& endpoint, const std::stop_token& stop) {
    LoneTable lone(endpoint, location.table, arguments.where, stop);
    overview.info = lone.table->info;
    overview.first_rows = first_rows_of(*endpoint, *lone.table, arguments.rows, stop);
    if (arguments.statistics) overview.statistics = statistics_of(lone.reader, lone.plan, stop);
  });
  print_out(arguments.format == Format::json ? as_json(overview) : for_a_person(overview, arguments.format));
  return ExitCode::ok;
}

}  // namespace driftd
