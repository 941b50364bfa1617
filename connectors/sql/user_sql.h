#pragma once

#include <string>
#include <string_view>

#include "connectors/sql/engine.h"

namespace driftd {

// A user's query, condition or expression that cannot reach beyond its parentheses.
struct UserSql {
  std::string text;           // In parentheses, without comments and final semicolons.
  bool has_subquery = false;  // So it may read any table.
};

// Throws Error, naming `setting`, for a second statement, for a quote, comment or parenthesis without its other half,
// and for a function that writes even in a read-only transaction.
[[nodiscard]] UserSql enclose(std::string_view sql, const Lexis& lexis, std::string_view setting);

}  // namespace driftd
