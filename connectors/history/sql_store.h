#pragma once

#include <memory>
#include <stop_token>

#include "connectors/history/database.h"
#include "core/history_store.h"

namespace driftd::history {

// The history on any Database. For writing, it first creates or migrates the tables. Throws Error, or NewerHistory.
[[nodiscard]] std::unique_ptr<HistoryStore> open_sql_store(std::unique_ptr<Database> database, HistoryAccess access,
                                                           const std::stop_token& stop);

}  // namespace driftd::history
