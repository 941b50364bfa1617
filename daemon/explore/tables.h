#pragma once

#include <string>

#include "config/location.h"
#include "connectors/factory.h"

namespace driftd {

// The tables that a person may mean: those of the connection's own database or schema, else all. Throws Error.
[[nodiscard]] Catalogue tables_on_offer(Endpoint& endpoint);

// Without its schema, where that may be left out.
[[nodiscard]] std::string short_path(const ListedTable& table);

// Gives a location without a table its database's only one. Otherwise throws Error, which lists them.
void require_table(Location& location);

}  // namespace driftd
