#pragma once

#include <string>
#include <string_view>

namespace driftd::duckdb {

// The JSON text of a value, with every digit, and NULL for NULL. `type` is as DESCRIBE names it.
[[nodiscard]] std::string document_of(const std::string& value, std::string_view type, int depth = 0);

}  // namespace driftd::duckdb
