#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/plan/plan.h"

// The columns that replication tools add to a copy.
namespace driftd {

struct LoaderColumn {
  const Column* column = nullptr;
  Preset loader = Preset::none;
  std::optional<DeleteMark::When> deletes;
  bool is_version = false;  // Of the rows with one key, only the one with the highest counts.
};

// Those of the configured preset, and at the target also any loader's that stand for no column of the source.
[[nodiscard]] std::vector<LoaderColumn> loader_columns(const ComparisonSpec& spec,
                                                       const PerSide<const TableInfo*>& tables, std::size_t side);

[[nodiscard]] std::string_view name_of(Preset loader);

}  // namespace driftd
