#pragma once

#include <vector>

#include "config/config.h"
#include "daemon/demo/shop.h"

namespace driftd {

// Adds tables to a shop whose copy is in SQLite, most with a lasting fault, and returns their comparisons.
[[nodiscard]] std::vector<ComparisonConfig> add_other_tables(const Shop& shop);

}  // namespace driftd
