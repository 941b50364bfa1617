#include "connectors/duckdb/function.h"

#include <fmt/format.h>

#include <map>
#include <memory>

#include "core/error.h"

namespace driftd::duckdb {
namespace {

constexpr int kBlob = 18;
constexpr int kDecimal = 19;
constexpr int kAny = 34;

using Type = std::unique_ptr<void, decltype([](void* type) { duckdb_destroy_logical_type(&type); })>;

}  // namespace

void install_function(void* connection, const char* name, int result_type, Purity purity, DuckdbCallback callback) {
  void* function = duckdb_create_scalar_function();
  duckdb_scalar_function_set_name(function, name);
  duckdb_scalar_function_set_varargs(function, Type(duckdb_create_logical_type(kAny)).get());
  const Type result(result_type == kList ? duckdb_create_list_type(Type(duckdb_create_logical_type(kText)).get())
                                         : duckdb_create_logical_type(result_type));
  duckdb_scalar_function_set_return_type(function, result.get());
  duckdb_scalar_function_set_special_handling(function);
  if (purity == Purity::has_effects) duckdb_scalar_function_set_volatile(function);
  duckdb_scalar_function_set_function(function, callback);
  const int failed = duckdb_register_scalar_function(connection, function);
  duckdb_destroy_scalar_function(&function);
  if (failed != 0) throw Error(ErrorKind::internal, "DuckDB refused driftd's function");
}

Layout layout_of(void* vector) {
  static const std::map<int, std::pair<std::string, std::size_t>> known{{kBoolean, {"C", 1}},
                                                                        {2, {"c", 1}},
                                                                        {3, {"s", 2}},
                                                                        {4, {"i", 4}},
                                                                        {kBigint, {"l", 8}},
                                                                        {6, {"C", 1}},
                                                                        {7, {"S", 2}},
                                                                        {8, {"I", 4}},
                                                                        {9, {"L", 8}},
                                                                        {10, {"f", 4}},
                                                                        {11, {"g", 8}},
                                                                        {12, {"tsu", 8}},
                                                                        {13, {"tdD", 4}},
                                                                        {kText, {"duckdb.text", sizeof(Handle)}},
                                                                        {kBlob, {"duckdb.blob", sizeof(Handle)}},
                                                                        {20, {"tss", 8}},
                                                                        {21, {"tsm", 8}},
                                                                        {22, {"tsn", 8}},
                                                                        {kUuid, {"w:16", 16}},
                                                                        {31, {"tsu", 8}},
                                                                        {36, {"n", 4}}};
  static const std::map<int, std::size_t> decimal_widths{{3, 2}, {4, 4}, {kBigint, 8}, {16, 16}};
  const Type type(duckdb_vector_get_column_type(vector));
  const int id = duckdb_get_type_id(type.get());
  if (id == kDecimal) {
    const std::size_t width = decimal_widths.at(duckdb_decimal_internal_type(type.get()));
    return {id, fmt::format("d:38,{},{}", duckdb_decimal_scale(type.get()), 8 * width), width};
  }
  const auto found = known.find(id);
  if (found == known.end()) return {id, fmt::format("of DuckDB's type {}", id)};
  return {id, found->second.first, found->second.second, id == kText || id == kBlob};
}

}  // namespace driftd::duckdb
