#pragma once

#include "core/plan/plan.h"

// What the user's settings add to the rule of two paired columns.
namespace driftd {

// The part of a tolerance for every column that suits this one.
[[nodiscard]] Tolerance fitted(Tolerance tolerance, const Rule& rule);
// Throws Error when a tolerance that names this column cannot apply to it.
void require_fit(const Tolerance& tolerance, const PlannedColumn& planned, bool multiset);

// Timestamps are compared on the local clock, the source's if both have one: an instant has one local time, while a
// local time may be two instants.
void set_time_zones(PlannedColumn& source, PlannedColumn& target, const PerSide<const TableInfo*>& tables);

}  // namespace driftd
