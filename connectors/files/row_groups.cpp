#include "connectors/files/row_groups.h"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "core/scan/xxh3.h"

namespace driftd::files {
namespace {

// `chunks` lists the offset and the size of each column's pages.
std::uint64_t print_of(const std::string& path, const std::string& chunks, std::uint64_t seed,
                       const std::stop_token& stop) {
  constexpr std::int64_t kBufferBytes = 256 << 10;
  std::ifstream file(path, std::ios::binary);
  std::string buffer(kBufferBytes, '\0');
  std::istringstream list(chunks);
  for (std::int64_t offset = 0, left = 0; list >> offset >> left;) {
    for (file.seekg(offset); left > 0; left -= kBufferBytes) {
      throw_if_stopped(stop);
      const std::int64_t size = std::min(left, kBufferBytes);
      // Decoding the group will name the fault. No other block has this print.
      if (!file.read(buffer.data(), size)) return Xxh3::hash(path + chunks, ~seed);
      seed = Xxh3::hash(std::string_view(buffer.data(), static_cast<std::size_t>(size)), seed);
    }
  }
  return seed;
}

std::string partition_of(const File& file) {
  std::string folders;
  for (const auto& folder : std::filesystem::path(file.name).parent_path()) {
    if (folder.native().find('=') != std::string::npos) folders += folder.native() + "/";
  }
  return folders;
}

// A chunk starts as DuckDB finds it. Before 1.2.9, parquet-mr understated its size.
std::string groups_query(const std::string& files) {
  return fmt::format(
      "SELECT file_name, any_value(row_group_num_rows), "
      "md5(string_agg(concat_ws('|', path_in_schema, type, compression, num_values, total_compressed_size, "
      "data_page_offset - start), '||' ORDER BY column_id)), "
      "string_agg(start || ' ' || total_compressed_size, ' ' ORDER BY column_id) "
      "FROM (SELECT *, if(dictionary_page_offset >= 4, dictionary_page_offset, data_page_offset) AS start "
      "FROM parquet_metadata({0})) WHERE file_name NOT IN (SELECT file_name FROM parquet_file_metadata({0}) "
      "WHERE regexp_matches(created_by, '^parquet-mr($| version 1[.][0-2][.])')) "
      "GROUP BY file_name, row_group_id ORDER BY row_group_id",
      files);
}

}  // namespace

std::map<std::string, std::string> schemas_of(const Access& access, const Files& files) {
  std::map<std::string, std::string> schemas;
  for (auto& row : access.fetch(fmt::format(
           "SELECT file_name, md5(string_agg(concat_ws('|', name, type, type_length, repetition_type, num_children, "
           "converted_type, logical_type, scale, precision), '||' ORDER BY column_id)) FROM parquet_schema({}) GROUP BY "
           "file_name",
           list_literal(access.storage, files)))) {
    schemas[row[0]] = std::move(row[1]);
  }
  return schemas;
}

std::vector<Block> row_groups_of(const Access& access, const Files& files, const std::vector<std::int64_t>& file_rows) {
  auto schemas = schemas_of(access, files);
  std::map<std::string, TextRows> groups;
  for (auto& row : access.fetch(groups_query(list_literal(access.storage, files)))) groups[row[0]].push_back(std::move(row));
  std::vector<Block> blocks;
  std::int64_t file_start = 0;
  for (std::size_t index = 0; index < files.size(); file_start += file_rows[index++]) {
    const File& file = files[index];
    const std::size_t earlier = blocks.size();
    std::int64_t position = file_start;
    for (const auto& row : groups[file.path]) {
      const std::int64_t rows = std::stoll(row[1]);
      if (rows <= 0) continue;
      blocks.push_back({{position, position + rows},
                        fmt::format("{} {} {} {}", schemas[file.path], rows, row[2], partition_of(file)),
                        std::bind_front(print_of, file.path, row[3])});
      position += rows;
    }
    if (position != file_start + file_rows[index]) blocks.resize(earlier);
  }
  return blocks;
}

}  // namespace driftd::files
