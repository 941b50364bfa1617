#pragma once

#include <string>
#include <vector>

#include "connectors/sql/endpoint.h"

namespace driftd::mysql {

// `collation` is that of a text, if it is known.
[[nodiscard]] Column column_of(const std::string& name, const std::string& type, bool mariadb,
                               const std::string& collation = "");

// The columns of a SELECT, which is run for none of its rows.
[[nodiscard]] std::vector<Column> columns_of(Endpoint& endpoint, const std::string& select, bool mariadb,
                                             const std::stop_token& stop);

// For one of those that is computed. A quotient has more digits than it shows, so its own text would not find it.
void round_as_shown(Column& column);

[[nodiscard]] std::vector<ProbeType> probe_types(bool mariadb);

}  // namespace driftd::mysql
