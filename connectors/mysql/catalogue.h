#pragma once

#include "connectors/sql/catalogue.h"

namespace driftd::mysql {

[[nodiscard]] Catalogue list_tables(Endpoint& endpoint, const TableScope& scope, const std::stop_token& stop);

}  // namespace driftd::mysql
