#pragma once

#include <cstdint>
#include <string>

#include "connectors/sql/engine.h"

// A row's position is its ctid: the number of its page, and of its slot there.
namespace driftd::postgres {

inline constexpr std::int64_t kSlotsInAPage = 2048;  // Even a page of 32 KB has fewer.

[[nodiscard]] std::string heap_condition(const Slice& slice);
// These two are only for a table without partitions, whose rows would share positions.
[[nodiscard]] Column heap_position();
[[nodiscard]] SliceLoop heap_loop();

}  // namespace driftd::postgres
