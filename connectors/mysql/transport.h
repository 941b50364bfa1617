#pragma once

#include <memory>

#include "connectors/sql/transport.h"
#include "core/spec.h"

namespace driftd::mysql {

// Query::on_column is told the types as column_of() takes them.
[[nodiscard]] std::unique_ptr<Transport> open_transport(const ConnectionSpec& spec, const std::stop_token& stop);

}  // namespace driftd::mysql
