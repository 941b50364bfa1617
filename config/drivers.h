#pragma once

#include "config/section.h"
#include "core/spec.h"

namespace driftd::config {

[[nodiscard]] Driver read_driver(const Value& name);

// Reads the keys of `connection.driver` into `connection.settings`.
void read_driver_keys(Section& section, ConnectionSpec& connection);

}  // namespace driftd::config
