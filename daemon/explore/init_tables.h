#pragma once

#include <string>
#include <vector>

#include "daemon/explore/init_connection.h"

namespace driftd {

struct Choice {
  std::vector<ComparisonSpec> comparisons;  // Each has a plan.
  std::vector<std::string> patterns;        // In their place, for all tables.
};

// Asks on the terminal until something is chosen. Throws Error when the input ends.
[[nodiscard]] Choice ask_tables(const TestedConnection& source, const TestedConnection& target);

}  // namespace driftd
