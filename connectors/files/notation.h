#pragma once

#include <span>
#include <string>

#include "core/plan/plan.h"

namespace driftd::files {

// Whether the column's text is read as a number, a date or a timestamp.
[[nodiscard]] bool has_notation(const PlannedColumn& planned);

// Says how a sample of its cells is written, when that is a local notation that driftd does not guess at, and gives the
// expression that reads it. Empty for the usual notation, and for stray cells. It quotes no cell.
[[nodiscard]] std::string foreign_notation(const PlannedColumn& planned, std::span<const std::string> cells);

}  // namespace driftd::files
