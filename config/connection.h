#pragma once

#include "config/config.h"
#include "config/value.h"
#include "core/spec.h"

namespace driftd::config {

// A member of `connections`, named by its key.
[[nodiscard]] ConnectionSpec read_connection(const Value& value);

[[nodiscard]] HistoryConfig read_history(const Value& value);

}  // namespace driftd::config
