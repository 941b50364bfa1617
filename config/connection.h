#pragma once

#include <filesystem>
#include <vector>

#include "config/config.h"
#include "config/value.h"
#include "core/spec.h"

namespace driftd::config {

// A member of `connections`, named by its key.
[[nodiscard]] ConnectionSpec read_connection(const Value& value);

// The members of a file's `connections`, still unread, so that a fault in one does not concern the others.
[[nodiscard]] std::vector<Value> read_connection_values(const std::filesystem::path& file);

[[nodiscard]] HistoryConfig read_history(const Value& value);

}  // namespace driftd::config
