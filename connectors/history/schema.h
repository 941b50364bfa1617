#pragma once

#include <cstdint>

#include "connectors/history/database.h"

namespace driftd::history {

// The format that this driftd writes.
[[nodiscard]] std::int64_t current_version();

// The store's format, or zero when it is empty. Throws NewerHistory.
[[nodiscard]] std::int64_t stored_version(const Execute& execute, const Dialect& dialect);

// The number for a change that daemons must hear of. Call within a transaction that writes.
[[nodiscard]] std::int64_t next_revision(const Execute& execute);

// Brings the store to the current format, within the caller's transaction. Throws NewerHistory.
void migrate(const Execute& execute, const Dialect& dialect);

}  // namespace driftd::history
