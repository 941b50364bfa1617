#pragma once

#include "connectors/sql/dialect.h"

// The SQL of a KeyRange.
namespace driftd {

// Whether the column's hashed text can be the end of a range.
[[nodiscard]] bool can_bound_ranges(const PlannedColumn& planned);
// Nothing for a text that the server might not take, or that is no value of the column's kind.
[[nodiscard]] std::optional<std::string> bound_constant(const Dialect& dialect, const Column& key,
                                                        const std::string& bound);
// These two throw Error for a bound that has no constant.
[[nodiscard]] std::string compared_with_bound(const Dialect& dialect, const Column& key, std::string_view comparison,
                                              const std::string& bound);
[[nodiscard]] std::string key_ranges_condition(const Dialect& dialect, const Column& key,
                                               std::span<const KeyRange> ranges);

}  // namespace driftd
