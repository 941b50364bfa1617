#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/plan/plan.h"

// What the names and types of columns suggest.
namespace driftd {

struct KeyCandidate {
  std::vector<std::size_t> columns;  // Ascending positions in the plan.
  bool named_as_key = false;         // As `id` is, or `order_id` in `orders`.
};

// Single columns and small combinations that may identify a row, likeliest first.
[[nodiscard]] std::vector<KeyCandidate> key_candidates(const SidePlan& plan, std::string_view table);

// The timestamp that seems to tell when a row was last changed. Empty when there is none.
[[nodiscard]] std::string likely_watermark(const TableInfo& table);

}  // namespace driftd
