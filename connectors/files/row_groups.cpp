#include "connectors/files/row_groups.h"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <ranges>
#include <set>

#include "core/scan/xxh3.h"

namespace driftd::files {
namespace {

// The pages of one column in one row group.
struct Chunk {
  std::int64_t start = 0;
  std::int64_t bytes = 0;
};

struct Group {
  std::int64_t rows = 0;
  std::uint64_t outline = 0;  // A sum over its chunks.
  std::map<std::int64_t, Chunk> chunks;
};

std::string_view text_of(const Value& value) { return std::get<Text>(value).data; }
std::int64_t integer_of(const Value& value) { return is_null(value) ? -1 : std::get<std::int64_t>(value); }

std::uint64_t print_of(const std::string& path, const std::vector<Chunk>& chunks, std::uint64_t seed,
                       const std::stop_token& stop) {
  constexpr std::int64_t kBufferBytes = 128 << 10;
  std::ifstream file(path, std::ios::binary);
  std::string buffer(kBufferBytes, '\0');
  for (const Chunk& chunk : chunks) {
    file.seekg(chunk.start);
    for (std::int64_t left = chunk.bytes; left > 0; left -= kBufferBytes) {
      throw_if_stopped(stop);
      const std::int64_t size = std::min(left, kBufferBytes);
      // It then has no twin, and decoding it will name the fault.
      if (!file.read(buffer.data(), size)) return Xxh3::hash(path, ~seed);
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

// The other parts have a say in a column's type, and in whether a folder's name gives its values.
std::uint64_t hash_of_reading(const Layout& layout) {
  std::uint64_t hash = 0;
  for (const Column& column : layout.columns)
    hash = Xxh3::hash(fmt::format("{:?}{:?}{}", column.name, column.type, column == text_column(column.name)), hash);
  return hash;
}

// Some writers understate a chunk's size, and DuckDB reads on. So each reaches to the next, or to the end of the file.
void close_gaps(const File& file, std::map<std::int64_t, Group>& groups) {
  std::set<std::int64_t> starts{static_cast<std::int64_t>(file.bytes)};
  for (const auto& group : groups | std::views::values) {
    for (const Chunk& chunk : group.chunks | std::views::values) starts.insert(chunk.start);
  }
  for (auto& group : groups | std::views::values) {
    for (Chunk& chunk : group.chunks | std::views::values) {
      const auto next = starts.upper_bound(chunk.start);
      if (next != starts.end()) chunk.bytes = std::max(chunk.bytes, *next - chunk.start);
    }
  }
}

// By path and number.
std::map<std::string, std::map<std::int64_t, Group>> groups_in(const Access& access, const Files& files) {
  std::map<std::string, std::map<std::int64_t, Group>> groups;
  const std::string chunks = fmt::format(
      "SELECT file_name, row_group_id, row_group_num_rows, column_id, start, total_compressed_size, "
      "concat_ws('|', column_id, type, compression, num_values, total_compressed_size, data_page_offset - start) FROM "
      "(SELECT *, if(dictionary_page_offset >= 4, dictionary_page_offset, data_page_offset) AS start FROM "
      "parquet_metadata({}))",
      list_literal(access.storage, files));
  access.endpoint.run({.sql = chunks}, access.stop, [&](std::span<const Value> row) {
    Group& group = groups[std::string(text_of(row[0]))][integer_of(row[1])];
    group.rows = integer_of(row[2]);
    group.chunks[integer_of(row[3])] = {integer_of(row[4]), integer_of(row[5])};
    group.outline += Xxh3::hash(text_of(row[6]), 0);
  });
  return groups;
}

}  // namespace

std::map<std::string, std::uint64_t> schemas_of(const Access& access, const Files& files) {
  const std::string elements = fmt::format(
      "SELECT file_name, CAST([column_id::VARCHAR, name, type, type_length, repetition_type, num_children::VARCHAR, "
      "converted_type, logical_type, scale::VARCHAR, precision::VARCHAR] AS VARCHAR) FROM parquet_schema({})",
      list_literal(access.storage, files));
  std::map<std::string, std::uint64_t> schemas;
  access.endpoint.run({.sql = elements}, access.stop, [&](std::span<const Value> row) {
    schemas[std::string(text_of(row[0]))] += Xxh3::hash(text_of(row[1]), 0);
  });
  return schemas;
}

std::vector<Block> row_groups_of(const Access& access, const Files& files, const Layout& layout) {
  const auto& file_rows = layout.file_rows;
  const std::uint64_t reading = hash_of_reading(layout);
  auto schemas = schemas_of(access, files);
  auto groups = groups_in(access, files);
  std::vector<Block> blocks;
  std::int64_t file_start = 0;
  for (std::size_t index = 0; index < files.size(); file_start += file_rows[index++]) {
    const File& file = files[index];
    const std::size_t earlier = blocks.size();
    std::int64_t position = file_start;
    close_gaps(file, groups[file.path]);
    for (const auto& [number, group] : groups[file.path]) {
      if (group.rows <= 0) continue;
      std::vector<Chunk> chunks;
      chunks.reserve(group.chunks.size());
      for (const auto& entry : group.chunks) chunks.push_back(entry.second);
      blocks.push_back(
          {{position, position + group.rows},
           fmt::format("{} {} {} {} {}", reading, schemas[file.path], group.rows, group.outline, partition_of(file)),
           std::bind_front(print_of, file.path, std::move(chunks))});
      position += group.rows;
    }
    if (position != file_start + file_rows[index]) blocks.resize(earlier);
  }
  return blocks;
}

}  // namespace driftd::files
