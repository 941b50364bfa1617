#pragma once

#include <cstdint>
#include <string>
#include <vector>

// A function that takes JSON records apart. DuckDB's own would round their numbers to doubles.
namespace driftd::duckdb {

enum class MemberAs : std::uint8_t {
  document,
  text,  // A string loses its quotes and escapes.
};

// Once for each database, given a connection of the C API.
void install_members(void* connection);

// A list with a text for each name, or NULL where the record has null or nothing. Numbers keep their spelling, and
// arrays and objects lose their spaces. `record` must give objects that DuckDB has accepted as JSON.
[[nodiscard]] std::string members_expression(const std::string& record, const std::vector<std::string>& names,
                                             MemberAs as);

}  // namespace driftd::duckdb
