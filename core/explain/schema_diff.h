#pragma once

#include <vector>

#include "core/explain/explanation.h"
#include "core/plan/plan.h"

namespace driftd {

// How the target's columns differ from the source's, beyond what the engines and the specification account for.
[[nodiscard]] std::vector<SchemaChange> schema_changes_of(const ComparisonSpec& spec,
                                                          const PerSide<const TableInfo*>& tables, const Plan& plan);

}  // namespace driftd
