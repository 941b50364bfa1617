#include <fmt/format.h>
#include <fmt/ranges.h>

#include "connectors/duckdb/members.h"
#include "connectors/files/layout.h"

namespace driftd::files {
namespace {

constexpr std::size_t kMostFields = 2000;

// Told that the records are lines, DuckDB would refuse a byte order mark.
std::string reader_of(const Access& access, const Files& files) {
  return fmt::format("read_json_objects({}, format = 'auto', hive_partitioning = false)",
                     list_literal(access.storage, files));
}

constexpr std::string_view kShape = "starts_with(json, '{') AS is_object, json_keys(json) AS fields";
constexpr std::string_view kIsFaulty = "(NOT is_object OR len(fields) <> list_unique(fields))";

[[noreturn]] void refuse_record(const Access& access, const File& file) {
  const TextRows found = access.fetch(fmt::format(
      "SELECT ordinality, is_object FROM (SELECT *, {} FROM {} WITH ORDINALITY) WHERE {} ORDER BY 1 LIMIT 1", kShape,
      reader_of(access, {file}), kIsFaulty));
  access.fail(ErrorKind::query, fmt::format("{}, record {}: it {}", file.path, found.at(0).at(0),
                                            found[0].at(1) == "1" ? "has a field twice" : "is not a JSON object"));
}

// Every record is asked, since any one may bring a new field.
std::vector<std::string> fields_of(const Access& access, const Files& files) {
  // Records have few shapes, so each is judged once.
  const std::string shapes =
      fmt::format("SELECT fields, if({}, file_index, NULL) AS faulty FROM (SELECT DISTINCT {}, file_index FROM {})",
                  kIsFaulty, kShape, reader_of(access, files));
  const TextRows rows =
      access.fetch(fmt::format("SELECT DISTINCT * FROM (SELECT unnest(if(faulty IS NULL, fields, [''])), faulty FROM "
                               "({})) ORDER BY 2 NULLS LAST, 1 LIMIT {}",
                               shapes, kMostFields + 1));
  if (!rows.empty() && !rows[0][1].empty()) refuse_record(access, files.at(std::stoul(rows[0][1])));
  if (rows.size() > kMostFields)
    access.fail(ErrorKind::schema,
                fmt::format("the records of {} have over {} different fields", files.front().name, kMostFields));
  std::vector<std::string> fields;
  for (const auto& row : rows) {
    if (row[0].empty())
      access.fail(ErrorKind::schema, fmt::format("a record of {} has a field with an empty name", files.front().name));
    if (has_name(fields, row[0]))
      access.fail(ErrorKind::schema, fmt::format("the records of {} spell the field '{}' in two letter cases",
                                                 files.front().name, row[0]));
    fields.push_back(row[0]);
  }
  return fields;
}

}  // namespace

Layout lay_out_json(const Access& access, const Files& files) {
  const std::vector<std::string> fields = fields_of(access, files);
  if (fields.empty()) return {};
  Layout layout{.omits_nulls = true};
  std::vector<std::string> cells;
  for (const std::string& field : fields) {
    Column& column = layout.columns.emplace_back(text_column(field));
    const std::size_t position = layout.columns.size();
    column.json_field = true;
    column.json_expression = quoted_name(fmt::format("driftd json {}", position));
    cells.push_back(
        fmt::format("texts[{0}] AS {1}, documents[{0}] AS {2}", position, column.expression, column.json_expression));
  }
  const Partitions partitions(files, fields);
  for (const std::string& name : partitions.names) layout.columns.push_back(text_column(name));
  const std::string lists =
      fmt::format("SELECT {} AS texts, {} AS documents, file_index FROM {}",
                  duckdb::members_expression("json", fields, duckdb::MemberAs::text),
                  duckdb::members_expression("json", fields, duckdb::MemberAs::document), reader_of(access, files));
  layout.select = fmt::format("SELECT {}{} FROM ({})", fmt::join(cells, ", "), partitions.select_list, lists);
  return layout;
}

}  // namespace driftd::files
