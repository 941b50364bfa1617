#include <fmt/format.h>

#include <map>

#include "connectors/duckdb/dialect.h"
#include "connectors/files/layout.h"

namespace driftd::files {

Layout lay_out_parquet(const Access& access, const Files& files) {
  const std::string list = list_literal(access.storage, files);
  // Uniting the parts opens all of them before each query, so it is done only when they differ.
  const bool differ =
      files.size() > 1 &&
      access.fetch(
                fmt::format("SELECT DISTINCT list_sort(list(concat_ws('|', name, type, repetition_type, num_children, "
                            "converted_type, logical_type, scale, precision))) :: VARCHAR FROM parquet_schema({}) "
                            "GROUP BY file_name",
                            list))
              .size() > 1;
  const std::string reader =
      fmt::format("read_parquet({}, hive_partitioning = false, union_by_name = {})", list, differ);
  Layout layout;
  std::vector<std::string> names;
  for (const auto& row : access.fetch("DESCRIBE SELECT * FROM " + reader)) {
    layout.columns.push_back(duckdb::column_of(row[0], row[1]));
    names.push_back(row[0]);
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
  }
  layout.select = fmt::format("SELECT *{}{} FROM {}", partitions.select_list, positions, reader);
  return layout;
}

}  // namespace driftd::files
