#pragma once

#include <cstdint>

// The part of DuckDB's stable C API that ADBC lacks. No package of this version has its header, and each handle is an
// opaque pointer.
extern "C" {

using DuckdbCallback = void (*)(void* call, void* chunk, void* result);

void* duckdb_create_scalar_function();
void duckdb_destroy_scalar_function(void** function);
void duckdb_scalar_function_set_name(void* function, const char* name);
void duckdb_scalar_function_set_varargs(void* function, void* type);
void duckdb_scalar_function_set_return_type(void* function, void* type);
void duckdb_scalar_function_set_special_handling(void* function);
void duckdb_scalar_function_set_volatile(void* function);
void duckdb_scalar_function_set_function(void* function, DuckdbCallback callback);
int duckdb_register_scalar_function(void* connection, void* function);
void duckdb_scalar_function_set_error(void* call, const char* message);

void* duckdb_create_logical_type(int id);
void* duckdb_create_list_type(void* element);
void duckdb_destroy_logical_type(void** type);
int duckdb_get_type_id(void* type);
int duckdb_decimal_internal_type(void* type);
std::uint8_t duckdb_decimal_scale(void* type);

std::uint64_t duckdb_data_chunk_get_size(void* chunk);
std::uint64_t duckdb_data_chunk_get_column_count(void* chunk);
void* duckdb_data_chunk_get_vector(void* chunk, std::uint64_t column);
void* duckdb_vector_get_column_type(void* vector);
void* duckdb_vector_get_data(void* vector);
std::uint64_t* duckdb_vector_get_validity(void* vector);
void duckdb_vector_ensure_validity_writable(void* vector);
void duckdb_validity_set_row_validity(std::uint64_t* validity, std::uint64_t row, bool valid);
void duckdb_vector_assign_string_element_len(void* vector, std::uint64_t row, const char* text, std::uint64_t size);
int duckdb_list_vector_reserve(void* vector, std::uint64_t elements);
int duckdb_list_vector_set_size(void* vector, std::uint64_t elements);
void* duckdb_list_vector_get_child(void* vector);
}
