#include "connectors/duckdb/members.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <span>
#include <stdexcept>

#include "connectors/duckdb/function.h"
#include "connectors/sql/dialect.h"
#include "core/values/json_record.h"

namespace driftd::duckdb {
namespace {

constexpr const char* kDocuments = "driftd_member_documents";
constexpr const char* kTexts = "driftd_member_texts";

struct ListEntry {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

// Nothing for NULL.
std::string_view text_at(void* vector, std::size_t row) {
  if (!is_valid(duckdb_vector_get_validity(vector), row)) return {};
  return Handle::bytes_at(static_cast<const char*>(duckdb_vector_get_data(vector)) + (row * sizeof(Handle)));
}

void* text_argument(void* chunk, std::uint64_t index) {
  if (duckdb_data_chunk_get_column_count(chunk) != 2 ||
      layout_of(duckdb_data_chunk_get_vector(chunk, index)).type != kText)
    throw std::invalid_argument("it takes two texts");
  return duckdb_data_chunk_get_vector(chunk, index);
}

// The second argument is a record with the wanted names.
template <MemberAs kAs>
void call(void* call, void* chunk, void* result) noexcept try {
  const std::size_t rows = duckdb_data_chunk_get_size(chunk);
  if (rows == 0) return;
  std::vector<std::string> names;
  for (JsonRecord wanted(text_at(text_argument(chunk, 1), 0)); wanted.next();) names.emplace_back(wanted.name());
  boost::unordered_flat_map<std::string_view, std::size_t> places;
  for (std::size_t place = 0; place < names.size(); ++place) places.emplace(names[place], place);

  if (duckdb_list_vector_reserve(result, rows * names.size()) != 0 ||
      duckdb_list_vector_set_size(result, rows * names.size()) != 0)
    throw std::bad_alloc();
  void* cells = duckdb_list_vector_get_child(result);
  duckdb_vector_ensure_validity_writable(cells);
  std::uint64_t* validity = duckdb_vector_get_validity(cells);
  std::fill_n(validity, ((rows * names.size()) + 63) / 64, 0);
  const std::span lists(static_cast<ListEntry*>(duckdb_vector_get_data(result)), rows);
  void* records = text_argument(chunk, 0);
  for (std::size_t row = 0; row < rows; ++row) {
    lists[row] = {row * names.size(), names.size()};
    for (JsonRecord record(text_at(records, row)); record.next();) {
      const auto place = places.find(record.name());
      if (place == places.end() || record.is_null()) continue;
      const std::string_view cell = kAs == MemberAs::text ? record.text() : record.document();
      duckdb_validity_set_row_validity(validity, lists[row].offset + place->second, true);
      duckdb_vector_assign_string_element_len(cells, lists[row].offset + place->second, cell.data(), cell.size());
    }
  }
} catch (const std::exception& error) {
  duckdb_scalar_function_set_error(call, error.what());
}

}  // namespace

void install_members(void* connection) {
  install_function(connection, kDocuments, kList, Purity::pure, call<MemberAs::document>);
  install_function(connection, kTexts, kList, Purity::pure, call<MemberAs::text>);
}

std::string members_expression(const std::string& record, const std::vector<std::string>& names, MemberAs as) {
  std::vector<std::string> members;
  members.reserve(names.size());
  for (const std::string& name : names) members.push_back(quoted_with('\'', name) + ", 0");
  return fmt::format("system.main.{}({}, json_object({}))", as == MemberAs::text ? kTexts : kDocuments, record,
                     fmt::join(members, ", "));
}

}  // namespace driftd::duckdb
