#pragma once

#include "core/plan/plan.h"

// What follows from the types of two paired columns.
namespace driftd {

// The column as it is read when it is paired with `other`.
[[nodiscard]] Column read_against(Column column, const Column& other);

[[nodiscard]] Rule rule_for(const Column& source, const Column& target, int float_precision, bool key);

[[nodiscard]] Origin origin_of(const Rule& rule, const Column& column, const Column& other);

// Sets how the rule hashes, given which sides hash themselves.
void choose_hashing(Rule& rule, const PerSide<const Column*>& columns, const PerSide<bool>& hashes_itself);

// Whether rules for texts change the values of this column.
[[nodiscard]] bool is_tidied(const PlannedColumn& planned);

// Whether an engine can give equal values of this column one hash, as a key needs.
[[nodiscard]] bool hashes_exactly(const PlannedColumn& planned);

// Whether values that the engine tells apart are also unequal by the rule.
[[nodiscard]] bool keeps_values_apart(const PlannedColumn& planned);

}  // namespace driftd
