#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "connectors/duckdb/c_api.h"

// What driftd's own functions in DuckDB share.
namespace driftd::duckdb {

// DuckDB's numbers for types.
inline constexpr int kBoolean = 1;
inline constexpr int kBigint = 5;
inline constexpr int kText = 17;
inline constexpr int kList = 24;
inline constexpr int kUuid = 27;

enum class Purity : std::uint8_t { pure, has_effects };

// The function takes any arguments, and is called for NULLs too. A list that it returns is of texts.
void install_function(void* connection, const char* name, int result_type, Purity purity, DuckdbCallback callback);

struct Layout {
  int type = 0;
  std::string format;     // See ArrowColumn.
  std::size_t width = 0;  // The bytes of each value or handle. Zero when driftd cannot read them.
  bool handles = false;
};

[[nodiscard]] Layout layout_of(void* vector);

// `validity` is null when no value is NULL.
[[nodiscard]] inline bool is_valid(const std::uint64_t* validity, std::size_t row) {
  return validity == nullptr || ((validity[row / 64] >> (row % 64)) & 1U) != 0;
}

// A text or blob in a vector: its size, then either its bytes, or their start and a pointer to them.
struct Handle {
  std::uint32_t size;
  std::uint32_t start;
  const char* pointer;

  [[nodiscard]] static std::string_view bytes_at(const char* address) {
    Handle handle{};
    std::memcpy(&handle, address, sizeof handle);
    const bool held = handle.size <= sizeof handle - sizeof handle.size;
    return {held ? address + sizeof handle.size : handle.pointer, handle.size};
  }
};

}  // namespace driftd::duckdb
