#pragma once

#include "core/plan/plan.h"

// What follows from files that leave cells empty, or leave fields out.
namespace driftd {

// An empty cell of a key pairs with NULL, unless the other side's key is text that cannot be NULL.
void fill_empty_keys(PerSide<Column>& key, const PerSide<const TableInfo*>& tables);

// The target, with a column of NULLs for each of the source's that its records leave out.
[[nodiscard]] TableInfo with_absent_columns(const ComparisonSpec& spec, const TableInfo& source, TableInfo target);

}  // namespace driftd
