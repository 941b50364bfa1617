#pragma once

#include <string>

#include "connectors/sql/endpoint.h"

// Snowflake's policies hide rows and values without a sign. These do nothing for a role that is said to be exempt.
namespace driftd::snowflake {

// Throws Error when the query reads a table or view under a row access policy.
void require_all_rows(Endpoint& endpoint, const std::string& select, const std::stop_token& stop);

// Refuses a plan that compares a masked column.
[[nodiscard]] decltype(SqlTable::require_fit) refusal_of_masks(Endpoint& endpoint, const std::string& relation,
                                                               const std::stop_token& stop);

}  // namespace driftd::snowflake
