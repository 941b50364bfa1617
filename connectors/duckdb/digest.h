#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/plan/table_info.h"

// A function that hashes columns as DuckDB holds them. See TableReader::digest_of.
namespace driftd::duckdb {

// Once for each database, given a connection of the C API.
void install_digest(void* connection);

[[nodiscard]] std::string digest_expression(std::span<const Column> columns, std::uint64_t seed);

}  // namespace driftd::duckdb
