#include "core/plan/plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <string_view>

#include "core/error.h"
#include "core/plan/pairing.h"
#include "core/values/text.h"

namespace driftd {
namespace {

constexpr std::array<std::pair<std::string_view, DeleteMark::When>, 6> kDeleteMarks{{
    {"_fivetran_deleted", DeleteMark::When::is_true},
    {"_fivetran_active", DeleteMark::When::is_false},
    {"_ab_cdc_deleted_at", DeleteMark::When::not_null},
    {"__deleted", DeleteMark::When::is_true},
    {"_peerdb_is_deleted", DeleteMark::When::is_true},
    {"_sdc_deleted_at", DeleteMark::When::not_null},
}};

// The columns of one table, by name.
class Columns {
 public:
  Columns(const TableInfo& table, std::string_view role) : table_(table), role_(role) {
    for (const Column& column : table.columns) names_.push_back(column.name);
  }

  [[nodiscard]] const Column* find(const std::string& name) const {
    const auto index = find_name(names_, name);
    return index ? &table_.columns[*index] : nullptr;
  }

  [[nodiscard]] const Column& require(const std::string& name, std::string_view setting) const {
    if (const Column* column = find(name)) return *column;
    throw Error(ErrorKind::schema, fmt::format("{} names '{}', but the {} table {} has no such column; it has: {}",
                                               setting, name, role_, table_.name, fmt::join(names_, ", ")));
  }

 private:
  const TableInfo& table_;
  std::string_view role_;
  std::vector<std::string> names_;
};

class Planner {
 public:
  Planner(const ComparisonSpec& spec, const PerSide<const TableInfo*>& tables)
      : spec_(spec), tables_(tables), source_(*tables[kSource], "source"), target_(*tables[kTarget], "target") {}

  Plan pair_columns() && {
    pair_key();
    pair_values();
    find_watermark();
    find_delete_marks();
    return std::move(plan_);
  }

 private:
  // A target column that bears another source column's exact name belongs to that one.
  [[nodiscard]] const Column* counterpart(const Column& column) const {
    const Column* other = target_.find(column.name);
    const bool taken = other != nullptr && other->name != column.name &&
                       std::ranges::count(tables_[kSource]->columns, other->name, &Column::name) > 0;
    return taken ? nullptr : other;
  }

  void pair(const Column& source, const Column& target, bool key) {
    const PerSide<Column> columns{read_against(source, target), read_against(target, source)};
    const Rule rule = rule_for(columns[kSource], columns[kTarget], spec_.float_precision, key);
    for (const std::size_t side : kSides) plan_.sides[side].columns.push_back({columns[side], rule});
    paired_.insert(&target);
  }

  void pair_named(const std::string& name, std::string_view setting, bool key) {
    const Column& column = source_.require(name, setting);
    if (!settled_.insert(&column).second) return;
    const Column& other = target_.require(column.name, setting);
    if (paired_.contains(&other)) {
      throw Error(ErrorKind::schema,
                  fmt::format("{} names '{}', but the target's column '{}' already stands for another source column",
                              setting, name, other.name));
    }
    pair(column, other, key);
  }

  void pair_key() {
    const auto& names = spec_.primary_key.empty() ? tables_[kSource]->primary_key : spec_.primary_key;
    if (names.empty()) {
      throw Error(ErrorKind::schema, fmt::format("the source table {} has no primary key: name the columns that "
                                                 "identify a row in primary_key",
                                                 tables_[kSource]->name));
    }
    for (const std::string& name : names) pair_named(name, "primary_key", true);
    for (SidePlan& side : plan_.sides) side.key_size = side.columns.size();
  }

  void pair_values() {
    for (const std::string& name : spec_.exclude_columns) {
      if (const Column* column = source_.find(name)) {
        settled_.insert(column);
      } else if (target_.find(name) == nullptr) {
        std::ignore = source_.require(name, "exclude_columns");
      }
    }
    if (spec_.compare_columns) {
      for (const std::string& name : *spec_.compare_columns) pair_named(name, "compare_columns", false);
      return;
    }
    for (const Column& column : tables_[kSource]->columns) {
      if (settled_.contains(&column)) continue;
      if (const Column* other = counterpart(column); other != nullptr && !paired_.contains(other)) {
        pair(column, *other, false);
      } else {
        plan_.lost_columns.push_back(column.name);
      }
    }
  }

  static bool can_hold_time(const Column& column) {
    constexpr std::array kKinds{Kind::timestamp, Kind::date, Kind::text, Kind::untyped};
    return !column.array && std::ranges::count(kKinds, column.kind) > 0;
  }

  void find_watermark() {
    if (spec_.watermark_column.empty()) return;
    const Column& column = source_.require(spec_.watermark_column, "watermark_column");
    if (!can_hold_time(column)) {
      throw Error(ErrorKind::schema, fmt::format("watermark_column '{}' has the type {}; it must hold dates or "
                                                 "timestamps",
                                                 column.name, column.type));
    }
    plan_.sides[kSource].watermark = column;
    if (const Column* other = counterpart(column); other != nullptr && can_hold_time(*other)) {
      plan_.sides[kTarget].watermark = *other;
    }
  }

  void find_delete_marks() {
    for (const Column& column : tables_[kTarget]->columns) {
      for (const auto& [name, when] : kDeleteMarks) {
        if (same_ignoring_case(column.name, name) && source_.find(column.name) == nullptr) {
          plan_.sides[kTarget].delete_marks.push_back({column, when});
        }
      }
    }
  }

  const ComparisonSpec& spec_;
  PerSide<const TableInfo*> tables_;
  Columns source_;
  Columns target_;
  std::set<const Column*> settled_;  // Source columns that are paired or excluded.
  std::set<const Column*> paired_;   // Target columns.
  Plan plan_;
};

bool has_unique_key(const TableInfo& table, const SidePlan& side) {
  const auto in_key = [&](const std::string& name) {
    return std::ranges::any_of(side.key(), [&](const PlannedColumn& planned) {
      return planned.column.name == name && keeps_values_apart(planned);
    });
  };
  return std::ranges::any_of(table.unique_keys, [&](const auto& names) { return std::ranges::all_of(names, in_key); });
}

// The fastest scheme that leaves the fewest sides to be streamed.
void negotiate_scheme(const ComparisonSpec& spec, const PerSide<const TableInfo*>& tables, const SchemeProbe& computes,
                      Plan& plan) {
  const auto could_hash = [&](std::size_t side) {
    return tables[side]->is_server && std::ranges::all_of(plan.sides[side].key(), hashes_exactly);
  };
  const auto servers = std::ranges::count_if(kSides, could_hash);
  std::ptrdiff_t most = -1;
  for (const HashScheme scheme : {HashScheme::native, HashScheme::md5, HashScheme::sha256}) {
    if (most == servers || spec.hash.value_or(scheme) != scheme) continue;
    PerSide<bool> hashes{};
    for (const std::size_t side : kSides) hashes[side] = could_hash(side) && computes(side, scheme);
    if (std::ranges::count(hashes, true) <= most) continue;
    most = std::ranges::count(hashes, true);
    plan.scheme = scheme;
    for (const std::size_t side : kSides) plan.sides[side].hashes_itself = hashes[side];
  }
}

}  // namespace

bool Plan::has_key_ranges() const {
  return std::ranges::all_of(sides, [](const SidePlan& side) {
    const Column& first = side.columns.front().column;
    return first.kind == Kind::integer && !first.array && first.indexed;
  });
}

Plan make_plan(const ComparisonSpec& spec, const PerSide<const TableInfo*>& tables, const SchemeProbe& computes) {
  if (tables[kSource]->identity == tables[kTarget]->identity) {
    throw Error(ErrorKind::schema, fmt::format("the source and the target are the same table, {}, which would always "
                                               "look in sync",
                                               tables[kSource]->name));
  }
  Plan plan = Planner(spec, tables).pair_columns();
  negotiate_scheme(spec, tables, computes, plan);
  auto& [source, target] = plan.sides;
  for (std::size_t index = 0; index < source.columns.size(); ++index) {
    auto& [column, rule] = source.columns[index];
    auto& [other, other_rule] = target.columns[index];
    choose_hashing(rule, {&column, &other}, {source.hashes_itself, target.hashes_itself});
    other_rule = rule;
    rule.origin = origin_of(rule, column, other);
    other_rule.origin = origin_of(rule, other, column);
  }
  for (const std::size_t side : kSides) plan.sides[side].unique = has_unique_key(*tables[side], plan.sides[side]);
  return plan;
}

}  // namespace driftd
