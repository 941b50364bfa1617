#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "connectors/duckdb/dialect.h"
#include "connectors/files/layout.h"
#include "connectors/files/row_groups.h"

namespace driftd::files {
namespace {

std::string reader_of(const Access& access, const Files& files, bool unites = false) {
  return fmt::format("read_parquet({}, hive_partitioning = false, union_by_name = {})",
                     list_literal(access.storage, files), unites);
}

std::vector<Files> grouped_by_schema(const Access& access, const Files& files) {
  if (files.size() == 1) return {files};
  auto schemas = schemas_of(access, files);
  std::map<std::uint64_t, Files> by_schema;
  for (const File& file : files) by_schema[schemas[file.path]].push_back(file);
  std::vector<Files> groups;
  groups.reserve(by_schema.size());
  for (auto& [schema, group] : by_schema) groups.push_back(std::move(group));
  return groups;
}

// The type that DuckDB picks for parts that disagree may round their values, as a double does a large integer.
void require_lossless(const Access& access, const Files& alike, const std::vector<Column>& united) {
  const std::string reader = reader_of(access, alike);
  for (const auto& row : access.fetch("DESCRIBE SELECT * FROM " + reader)) {
    const auto& [name, type] = std::tie(row[0], row[1]);
    const auto column = std::ranges::find_if(united, [&](const Column& it) { return has_name({it.name}, row[0]); });
    if (column == united.end() || column->type == type) continue;
    const std::string altered =
        fmt::format("SELECT 1 FROM {0} WHERE TRY_CAST(TRY_CAST({1} AS {2}) AS {3}) IS DISTINCT FROM {1} LIMIT 1",
                    reader, quoted_name(name), column->type, type);
    if (access.fetch(altered).empty()) continue;
    access.fail(ErrorKind::schema,
                fmt::format("the column '{}' is {} in {}, and the {} that other parts call for would alter its "
                            "values; compare those parts apart",
                            name, type, alike.front().name, column->type));
  }
}

std::vector<std::int64_t> group_rows_of(const Access& access, const Files& files,
                                        const std::vector<std::int64_t>& file_rows) {
  constexpr std::size_t kMostFiles = 16;
  constexpr std::int64_t kFewestRows = 250'000;
  std::vector<std::int64_t> rows;
  if (access.storage.scheme() != Storage::Scheme::local || files.size() > kMostFiles ||
      std::ranges::max(file_rows) < kFewestRows)
    return rows;
  for (const File& file : files) {
    for (const auto& row : access.fetch(fmt::format(
             "SELECT row_group_num_rows FROM parquet_metadata({}) WHERE column_id = 0 ORDER BY row_group_id",
             list_literal(access.storage, {file})))) {
      rows.push_back(std::stoll(row[0]));
    }
  }
  return rows;
}

}  // namespace

Layout lay_out_parquet(const Access& access, const Files& files) {
  const std::string list = list_literal(access.storage, files);
  const std::vector<Files> groups = grouped_by_schema(access, files);
  // Uniting the parts opens all of them before each query, so it is done only when they differ.
  const std::string reader = reader_of(access, files, groups.size() > 1);
  Layout layout;
  std::vector<std::string> names;
  for (const auto& row : access.fetch("DESCRIBE SELECT * FROM " + reader)) {
    layout.columns.push_back(duckdb::column_of(row[0], row[1]));
    names.push_back(row[0]);
  }
  if (groups.size() > 1) {
    for (const Files& alike : groups) require_lossless(access, alike, layout.columns);
  }
  const Partitions partitions(files, names);
  for (const std::string& name : partitions.names) layout.columns.push_back(text_column(name));
  if (!partitions.names.empty() && has_name(names, "file_index"))
    access.fail(ErrorKind::schema, "partitioned files cannot have a column named file_index, which DuckDB needs");

  std::string positions;
  if (!has_name(names, "file_index") && !has_name(names, "file_row_number")) {
    positions = fmt::format(", file_index AS {}, file_row_number AS {}", kFileColumn, kRowColumn);
    std::map<std::string, std::int64_t> rows;
    for (const auto& row : access.fetch(fmt::format("SELECT file_name, num_rows FROM parquet_file_metadata({})", list)))
      rows[row[0]] = std::stoll(row[1]);
    for (const File& file : files) layout.file_rows.push_back(rows[file.path]);
    layout.group_rows = group_rows_of(access, files, layout.file_rows);
  }
  layout.select = fmt::format("SELECT *{}{} FROM {}", partitions.select_list, positions, reader);
  return layout;
}

}  // namespace driftd::files
