#include "core/explain/schema_diff.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "core/plan/loaders.h"
#include "core/values/number.h"
#include "core/values/text.h"

namespace driftd {
namespace {

using Change = SchemaChange::Kind;

constexpr std::int64_t kUnbounded = std::numeric_limits<std::int32_t>::max();
constexpr double kLikelyRename = 0.6;
constexpr std::size_t kMostRenamePairs = 250'000;

// As in numeric(10, 2).
struct TypeName {
  explicit TypeName(const Column& column)
      : text(case_folded(column.type)), base(text.substr(0, text.find_first_of("([ "))) {
    const auto open = text.find('(');
    if (open == std::string::npos) return;
    const std::string_view inside = std::string_view(text).substr(open + 1, text.find(')', open) - open - 1);
    const auto comma = inside.find(',');
    size = parse_integer(trimmed(inside.substr(0, comma)));
    if (comma != std::string_view::npos) scale = parse_integer(trimmed(inside.substr(comma + 1))).value_or(0);
  }

  std::string text;
  std::string base;
  std::optional<std::int64_t> size;
  std::int64_t scale = 0;
};

// What a type can hold: digits before and after the point, or a length alone.
struct Room {
  std::int64_t length = kUnbounded;
  std::int64_t fraction = 0;
};

bool is_exact(Kind kind) { return kind == Kind::boolean || kind == Kind::integer || kind == Kind::decimal; }
bool is_float(Kind kind) { return kind == Kind::float32 || kind == Kind::float64; }
bool is_dated(Kind kind) { return kind == Kind::date || kind == Kind::timestamp; }

// Twice the digits of the largest value, and one more for a type without a sign, which reaches twice as far.
std::int64_t room_of_integer(const TypeName& type) {
  constexpr auto kDigits = std::to_array<std::pair<std::string_view, std::int64_t>>(
      {{"tinyint", 3}, {"smallint", 5}, {"mediumint", 7}, {"int", 10}, {"integer", 10}, {"hugeint", 39}});
  const bool prefixed = type.base.starts_with('u');
  const auto name = std::string_view(type.base).substr(prefixed ? 1 : 0);
  const auto* known = std::ranges::find(kDigits, name, [](const auto& entry) { return entry.first; });
  const bool without_sign = prefixed || type.text.find("unsigned") != std::string::npos;
  return (2 * (known != kDigits.end() ? known->second : 19)) - (without_sign ? 1 : 2);
}

Room room_of(const Column& column) {
  const TypeName type(column);
  if (column.kind == Kind::boolean || type.text == "tinyint(1)") return {0};
  if (is_exact(column.kind)) {
    if (column.kind == Kind::integer || type.base.ends_with("int")) return {room_of_integer(type)};
    return type.size ? Room{2 * (*type.size - type.scale), type.scale} : Room{kUnbounded, kUnbounded};
  }
  if (is_float(column.kind)) return {column.kind == Kind::float32 ? 32 : 64};
  if (column.kind == Kind::date) return {0};
  if (column.kind == Kind::timestamp || column.kind == Kind::time) return {1, column.fraction_digits.value_or(0)};
  // Engines spell "as long as you like" with limits of their own.
  constexpr std::int64_t kLongEnough = 65'535;
  if (type.base == "tinytext" || type.base == "tinyblob") return {255};
  return {type.size && *type.size < kLongEnough ? *type.size : kUnbounded};
}

bool is_narrower(const Column& source, const Column& target) {
  if (source.loose || target.loose) return false;
  const Room from = room_of(source);
  Room to = room_of(target);
  if (is_dated(source.kind) && !(source.fraction_digits && target.fraction_digits)) to.fraction = from.fraction;
  return to.length < from.length || to.fraction < from.fraction;
}

bool are_of_a_family(Kind a, Kind b) {
  return a == b || (is_exact(a) && is_exact(b)) || (is_float(a) && is_float(b)) || (is_dated(a) && is_dated(b));
}

// Whether it is how an engine without the type of `column` would hold its values.
bool stands_in(const Column& other, const Column& column) {
  if (other.kind == Kind::untyped || other.kind == Kind::unknown || other.json_field) return true;
  const bool from_csv = !other.filled_expression.empty();
  if (other.kind == Kind::text && !other.array) {
    constexpr std::array kOftenLacking{Kind::uuid, Kind::json, Kind::interval};
    return from_csv || other.loose || column.array || std::ranges::count(kOftenLacking, column.kind) > 0;
  }
  if (other.kind == Kind::json) return column.array;
  if (other.kind == Kind::bytes) return column.kind == Kind::uuid;
  return other.loose && is_float(other.kind) && column.kind == Kind::decimal;
}

std::optional<Change> change_of_type(const Column& source, const Column& target) {
  if (source.array == target.array && are_of_a_family(source.kind, target.kind))
    return is_narrower(source, target) ? std::optional(Change::narrowed) : std::nullopt;
  return stands_in(source, target) || stands_in(target, source) ? std::nullopt : std::optional(Change::retyped);
}

bool is_named_in(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::any_of(names, [&](const std::string& own) { return same_ignoring_case(own, name); });
}

bool is_computed(const Shape& shape, const Column& column) {
  return std::ranges::any_of(shape.expressions,
                             [&](const auto& entry) { return same_ignoring_case(entry.first, column.name); });
}

std::string letters_of(const std::string& name) {
  std::string letters = case_folded(name.substr(0, 128));
  std::erase_if(letters, [](char c) { return c == '_' || c == '-' || c == ' ' || c == '.'; });
  return letters;
}

// From 0 to 1, by the letters that both have in the same order. An abbreviation counts as much as the full name.
double likeness(const std::string& a, const std::string& b) {
  std::vector<std::size_t> shared(b.size() + 1);
  for (const char letter : a) {
    std::size_t diagonal = 0;
    for (std::size_t at = 0; at < b.size(); ++at) {
      const std::size_t best = letter == b[at] ? diagonal + 1 : std::max(shared[at], shared[at + 1]);
      diagonal = std::exchange(shared[at + 1], best);
    }
  }
  if (shared.back() == 0) return 0;
  const double share = 2.0 * static_cast<double>(shared.back()) / static_cast<double>(a.size() + b.size());
  const bool abbreviates =
      shared.back() >= 3 && shared.back() == std::min(a.size(), b.size()) && a.front() == b.front();
  return abbreviates ? std::max(share, kLikelyRename) : share;
}

using Columns = std::vector<const Column*>;

Columns added_columns(const ComparisonSpec& spec, const PerSide<const TableInfo*>& tables, const Plan& plan) {
  if (spec.compare_columns) return {};
  std::set<std::string> known;
  for (const PlannedColumn& planned : plan.sides[kTarget].columns) known.insert(planned.column.name);
  for (const LoaderColumn& loaders : loader_columns(spec, tables, kTarget)) known.insert(loaders.column->name);
  std::vector<std::string> named = spec.exclude_columns;
  for (const auto& entry : spec.column_map) named.push_back(entry.second);
  for (const LoaderColumn& loaders : loader_columns(spec, tables, kSource)) named.push_back(loaders.column->name);
  const std::string soft_delete = case_folded(spec.soft_delete);
  Columns added;
  for (const Column& column : tables[kTarget]->columns) {
    const bool marks_deletes = soft_delete.find(case_folded(column.name)) != std::string::npos;
    if (!known.contains(column.name) && !is_named_in(named, column.name) && !marks_deletes) added.push_back(&column);
  }
  return added;
}

// Takes the pairs that it reports out of both lists, the most alike first.
void add_renames(Columns& lost, Columns& added, std::vector<SchemaChange>& changes) {
  if (lost.size() * added.size() > kMostRenamePairs) return;
  std::vector<std::tuple<double, std::size_t, std::size_t>> pairs;
  for (std::size_t from = 0; from < lost.size(); ++from) {
    for (std::size_t to = 0; to < added.size(); ++to) {
      const double alike = likeness(letters_of(lost[from]->name), letters_of(added[to]->name));
      const bool retyped = change_of_type(*lost[from], *added[to]) == Change::retyped;
      if (alike >= (retyped ? 1 : kLikelyRename)) pairs.emplace_back(-alike, from, to);
    }
  }
  std::ranges::sort(pairs);
  for (const auto& [rank, from, to] : pairs) {
    if (lost[from] == nullptr || added[to] == nullptr) continue;
    changes.push_back({Change::renamed, lost[from]->name, lost[from]->name, added[to]->name});
    lost[from] = added[to] = nullptr;
  }
  std::erase(lost, nullptr);
  std::erase(added, nullptr);
}

void add_paired_changes(const ComparisonSpec& spec, const PerSide<const TableInfo*>& tables, const Plan& plan,
                        std::vector<SchemaChange>& changes) {
  const auto& [from, to] = plan.sides;
  // An engine with loose columns keeps to no declared size, even in a column that is not loose.
  const auto is_loose = [](const Column& column) { return column.loose; };
  const bool sized = std::ranges::none_of(tables[kTarget]->columns, is_loose);
  for (std::size_t index = 0; index < from.columns.size(); ++index) {
    const Column& source = from.columns[index].column;
    const Column& target = to.columns[index].column;
    if (is_computed(spec.source_shape, source) || is_computed(spec.target_shape, target)) continue;
    if (const auto change = change_of_type(source, target); change && (sized || change != Change::narrowed))
      changes.push_back({*change, source.name, source.type, target.type});
    const bool is_key = index < from.key_size && !from.multiset;
    if (is_key || !source.nullable || !target.nullable || source.nullable == target.nullable) continue;
    const auto words = [](const Column& column) { return *column.nullable ? "NULL" : "NOT NULL"; };
    changes.push_back({Change::nullability, source.name, words(source), words(target)});
  }
}

}  // namespace

std::vector<SchemaChange> schema_changes_of(const ComparisonSpec& spec, const PerSide<const TableInfo*>& tables,
                                            const Plan& plan) {
  Columns lost;
  for (const Column& column : tables[kSource]->columns) {
    if (std::ranges::count(plan.lost_columns, column.name) > 0) lost.push_back(&column);
  }
  Columns added = added_columns(spec, tables, plan);
  std::vector<SchemaChange> changes;
  add_renames(lost, added, changes);
  for (const Column* column : lost) changes.push_back({Change::lost, column->name, column->type, ""});
  for (const Column* column : added) changes.push_back({Change::added, column->name, "", column->type});
  add_paired_changes(spec, tables, plan, changes);
  std::ranges::stable_sort(changes, {}, &SchemaChange::kind);
  return changes;
}

}  // namespace driftd
