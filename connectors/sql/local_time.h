#pragma once

#include <string>

#include "connectors/sql/dialect.h"

// A column's ZoneShift in a server's SQL. It spells out the offsets, since a server's own rules may be old or absent.
namespace driftd {

// The column, moved wherever the shift lists its steps.
[[nodiscard]] PlannedColumn with_shift(const Dialect& dialect, PlannedColumn planned);

// True for the values that with_shift leaves unmoved although they should move. Their hash must be made to match none.
[[nodiscard]] std::string misses_shift(const Dialect& dialect, const PlannedColumn& planned);

}  // namespace driftd
