#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "core/error.h"

namespace driftd::duckdb {

// DuckDB's message about a malformed or unreachable data file, retold without the rows and keys that it quotes.
// Nothing for any other message.
[[nodiscard]] std::optional<Error> file_fault(std::string_view message);

// Causes of a malformed row of CSV.
inline constexpr std::string_view kMisquoted =
    "a quoted cell is not closed, or has text after its quote; see `quote` and `escape`";
[[nodiscard]] std::string wrong_width(std::size_t cells, std::size_t expected);

}  // namespace driftd::duckdb
