#pragma once

#include <memory>
#include <string>

#include "connectors/sql/transport.h"
#include "core/spec.h"

namespace driftd::trino {

// Empty when it is not set.
[[nodiscard]] std::string setting_of(const ConnectionSpec& spec, const std::string& key);

// It runs nothing but a SELECT, which Trino's grammar keeps from writing. A catalog, schema or table that does not
// exist is an Error of kind `schema`.
[[nodiscard]] std::unique_ptr<Transport> open_transport(const ConnectionSpec& spec);

}  // namespace driftd::trino
