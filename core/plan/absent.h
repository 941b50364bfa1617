#pragma once

#include <memory>

#include "core/table_reader.h"

// A comparison whose target lacks the table. No row is read, and every column counts as lost.
namespace driftd {

[[nodiscard]] PerSide<std::unique_ptr<TableReader>> readers_without_target(TableInfo source);

[[nodiscard]] Plan plan_without_target(const TableInfo& source);

}  // namespace driftd
