#pragma once

#include <cstddef>

#include "connectors/history/database.h"
#include "core/history_store.h"

namespace driftd::history {

// HistoryStore::write, within the caller's transaction.
[[nodiscard]] std::size_t write_batch(const Execute& execute, const Dialect& dialect, const HistoryBatch& batch);

}  // namespace driftd::history
