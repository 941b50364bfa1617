#pragma once

#include <optional>
#include <string_view>

#include "core/error.h"

namespace driftd::duckdb {

// DuckDB's message about a malformed or unreachable data file, retold without the rows and keys that it quotes.
// Nothing for any other message.
[[nodiscard]] std::optional<Error> file_fault(std::string_view message);

}  // namespace driftd::duckdb
