#include "core/plan/empty_cells.h"

#include <algorithm>

namespace driftd {

void fill_empty_keys(PerSide<Column>& key, const PerSide<const TableInfo*>& tables) {
  for (const std::size_t side : kSides) {
    const std::size_t other = side == kSource ? kTarget : kSource;
    const auto has_it = [&](const auto& names) { return std::ranges::count(names, key[other].name) > 0; };
    const bool never_null = std::ranges::any_of(tables[other]->unique_keys, has_it);
    if (!key[side].filled_expression.empty() && key[other].kind == Kind::text && never_null)
      key[side].expression = key[side].filled_expression;
  }
}

TableInfo with_absent_columns(const ComparisonSpec& spec, const TableInfo& source, TableInfo target) {
  if (!target.absent_column) return target;
  std::vector<std::string> named = spec.exclude_columns;
  for (const Column& column : target.columns) named.push_back(column.name);
  std::vector<std::string> absent;
  for (const auto& [from, to] : spec.column_map) {
    named.push_back(from);
    if (target.columns.empty()) absent.push_back(to);
  }
  // Records that all lack the key are more likely another table's, which deserves its error.
  const auto& key = spec.primary_key.empty() ? source.primary_key : spec.primary_key;
  if (!target.columns.empty()) named.insert(named.end(), key.begin(), key.end());
  for (const Column& column : source.columns) {
    const auto is_it = [&](const std::string& name) { return find_name({name}, column.name).has_value(); };
    if (std::ranges::none_of(named, is_it)) absent.push_back(column.name);
  }
  for (const std::string& name : absent)
    target.columns.emplace_back(target.absent_column.value_or(Column{})).name = name;
  return target;
}

}  // namespace driftd
