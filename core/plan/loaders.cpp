#include "core/plan/loaders.h"

#include <algorithm>
#include <array>

#include "core/values/text.h"

namespace driftd {
namespace {

using When = DeleteMark::When;

struct KnownColumn {
  std::string_view name;  // A final * stands for any text.
  Preset loader;
  std::optional<When> deletes;
  bool is_version = false;
};

// The first match wins.
constexpr auto kKnown = std::to_array<KnownColumn>({
    {"_fivetran_deleted", Preset::fivetran, When::is_true},
    {"_fivetran_active", Preset::fivetran, When::is_false},
    {"_fivetran_*", Preset::fivetran},
    {"_ab_cdc_deleted_at", Preset::airbyte, When::not_null},
    {"_ab_cdc_*", Preset::airbyte},
    {"_airbyte_*", Preset::airbyte},
    {"__deleted", Preset::debezium, When::is_true},
    {"__op", Preset::debezium},
    {"__db", Preset::debezium},
    {"__schema", Preset::debezium},
    {"__table", Preset::debezium},
    {"__lsn", Preset::debezium},
    {"__ts_*", Preset::debezium},
    {"__source_*", Preset::debezium},
    {"__transaction_*", Preset::debezium},
    {"_peerdb_is_deleted", Preset::peerdb, When::is_true},
    {"_peerdb_version", Preset::peerdb, std::nullopt, true},
    {"_peerdb_*", Preset::peerdb},
    {"_sdc_deleted_at", Preset::stitch, When::not_null},
    {"_sdc_*", Preset::stitch},
});

bool matches(std::string_view name, std::string_view pattern) {
  return pattern.ends_with('*') ? consume(name, pattern.substr(0, pattern.size() - 1))
                                : same_ignoring_case(name, pattern);
}

bool stands_for_source_column(const ComparisonSpec& spec, const TableInfo& source, const std::string& name) {
  return std::ranges::any_of(source.columns, [&](const Column& own) { return same_ignoring_case(own.name, name); }) ||
         std::ranges::any_of(spec.column_map,
                             [&](const auto& entry) { return same_ignoring_case(entry.second, name); });
}

}  // namespace

std::vector<LoaderColumn> loader_columns(const ComparisonSpec& spec, const PerSide<const TableInfo*>& tables,
                                         std::size_t side) {
  std::vector<LoaderColumn> found;
  if (spec.preset == Preset::none) return found;
  for (const Column& column : tables[side]->columns) {
    const auto* known =
        std::ranges::find_if(kKnown, [&](const KnownColumn& entry) { return matches(column.name, entry.name); });
    if (known == kKnown.end()) continue;
    if (known->loader == spec.preset ||
        (side == kTarget && !stands_for_source_column(spec, *tables[kSource], column.name))) {
      found.push_back({&column, known->loader, known->deletes, known->is_version});
    }
  }
  return found;
}

std::string_view name_of(Preset loader) {
  constexpr std::array kNames{"auto", "none", "Fivetran", "Airbyte", "Debezium", "PeerDB", "Stitch"};
  return kNames.at(static_cast<std::size_t>(loader));
}

}  // namespace driftd
