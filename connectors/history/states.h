#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "connectors/history/database.h"
#include "core/history_store.h"

// Each comparison's latest state and its acks. All of these work within the caller's transaction.
namespace driftd::history {

// Reads format 1 too.
[[nodiscard]] std::vector<SavedState> read_states(const Execute& execute);
// Of the comparisons whose acks changed after that revision.
[[nodiscard]] std::vector<Ack> read_acks(const Execute& execute, std::int64_t known = 0);
[[nodiscard]] News read_news(const Execute& execute, const Inquiry& inquiry);

void write_acks(const Execute& execute, const std::string& comparison, const std::vector<Ack>& added,
                const std::vector<std::string>& revoked);

}  // namespace driftd::history
