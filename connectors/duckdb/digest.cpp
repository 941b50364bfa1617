#include "connectors/duckdb/digest.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>

#include "connectors/duckdb/function.h"
#include "core/scan/xxh3.h"

namespace driftd::duckdb {
namespace {

constexpr const char* kFunction = "driftd_digest";

// XORs each row's term into its digest.
template <std::size_t kWidth, bool kHandles = false>
[[gnu::flatten]] void add_terms(void* vector, std::uint64_t seed, std::span<std::uint64_t> digests) {
  const auto* data = static_cast<const char*>(duckdb_vector_get_data(vector));
  const std::uint64_t* validity = duckdb_vector_get_validity(vector);
  const std::uint64_t null = Xxh3::hash(0, ~seed);
  for (std::size_t row = 0; row < digests.size(); ++row) {
    const char* stored = data + (row * kWidth);
    digests[row] ^= is_valid(validity, row)
                        ? Xxh3::hash(kHandles ? Handle::bytes_at(stored) : std::string_view(stored, kWidth), seed)
                        : null;
  }
}

auto* adder_for(const Layout& layout) {
  switch (layout.width) {
    case 1:
      return add_terms<1>;
    case 2:
      return add_terms<2>;
    case 4:
      return add_terms<4>;
    case 8:
      return add_terms<8>;
    case 16:
      return layout.handles ? add_terms<16, true> : add_terms<16>;
    default:
      throw std::invalid_argument("it cannot hash a value " + layout.format);
  }
}

void call(void* call, void* chunk, void* result) noexcept try {
  const std::span digests(static_cast<std::uint64_t*>(duckdb_vector_get_data(result)),
                          duckdb_data_chunk_get_size(chunk));
  const std::uint64_t columns = duckdb_data_chunk_get_column_count(chunk);
  if (digests.empty()) return;
  if (columns == 0 || layout_of(duckdb_data_chunk_get_vector(chunk, 0)).type != kBigint)
    throw std::invalid_argument("its first argument must be a seed");
  const auto seed = *static_cast<const std::uint64_t*>(duckdb_vector_get_data(duckdb_data_chunk_get_vector(chunk, 0)));
  std::ranges::fill(digests, 0);
  for (std::uint64_t column = 1; column < columns; ++column) {
    void* vector = duckdb_data_chunk_get_vector(chunk, column);
    const Layout layout = layout_of(vector);
    // The same bits mean another value in another column, or under another type.
    adder_for(layout)(vector, Xxh3::hash(layout.format, Xxh3::hash(column, sizeof column, seed)), digests);
  }
} catch (const std::exception& error) {
  duckdb_scalar_function_set_error(call, error.what());
}

}  // namespace

void install_digest(void* connection) { install_function(connection, kFunction, kBigint, Purity::pure, call); }

std::string digest_expression(std::span<const Column> columns, std::uint64_t seed) {
  std::string arguments = fmt::format("'{}'::BIGINT", static_cast<std::int64_t>(seed));
  for (const Column& column : columns) arguments += ", " + column.expression;
  return fmt::format("system.main.{}({})", kFunction, arguments);
}

}  // namespace driftd::duckdb
