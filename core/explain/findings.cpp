#include "core/explain/findings.h"

#include <algorithm>
#include <array>
#include <string>

#include "core/scan/lookup3.h"
#include "core/values/number.h"
#include "core/values/text.h"

namespace driftd {
namespace {

constexpr std::size_t kLongestShownValue = 200;  // Characters.

bool is_named_like_a_version(const PlannedColumn& planned) {
  const std::string name = case_folded(planned.column.name);
  const Form form = planned.rule.form;
  if (form == Form::integer)
    return name == "version" || name == "revision" || name == "row_version" || name == "lock_version";
  const auto has = [&](std::string_view word) { return name.find(word) != std::string::npos; };
  return (form == Form::timestamp || form == Form::date || form == Form::text) && !name.ends_with("by") &&
         (has("update") || has("modified") || has("changed"));
}

bool is_older(const Rule& rule, std::string_view copy, std::string_view source) {
  const auto before = [](const auto& a, const auto& b) { return a && b && *a < *b; };
  if (rule.form == Form::integer) return before(parse_integer(copy), parse_integer(source));
  return before(to_moment(Text{copy}), to_moment(Text{source}));
}

std::int32_t how_far_behind(const std::vector<ColumnFinding>& changes, Match version) {
  if (version.pattern == Pattern::coarser_time) return 0;
  if (version.pattern != Pattern::time_shift) return Findings::kByNoZone;
  const auto is_shift = [](const ColumnFinding& finding) { return finding.match.pattern == Pattern::time_shift; };
  return std::ranges::all_of(changes, is_shift) ? 0 : version.measure;
}

std::string shown_value(const PlannedColumn& planned, const Excerpt& value) {
  const auto& [column, rule] = planned;
  if (column.kind == Kind::boolean && (value.head == "0" || value.head == "1"))
    return value.head == "1" ? "true" : "false";
  std::size_t size = 0;
  for (std::size_t characters = 0; size < value.head.size(); ++size) {
    if (!continues_character(value.head[size]) && characters++ == kLongestShownValue) break;
  }
  std::string text(value.head.substr(0, size));
  if (size < value.bytes) return text + "…";
  const bool in_utc = column.zoned && rule.form == Form::timestamp && !rule.array && rule.shift == nullptr;
  return in_utc && !text.empty() && is_digit(text.back()) ? text + "+00" : text;
}

}  // namespace

ColumnSet Findings::columns() const {
  ColumnSet set;
  set.reserve(changes.size());
  for (const ColumnFinding& finding : changes) set.push_back(finding.column);
  return set;
}

std::optional<ColumnIndex> version_column_of(const Plan& plan) {
  const SidePlan& side = plan.sides[kSource];
  std::optional<ColumnIndex> found;
  for (std::size_t index = side.key_size; index < side.columns.size(); ++index) {
    const PlannedColumn& planned = side.columns[index];
    const bool is_watermark = side.watermark && side.watermark->name == planned.column.name;
    if (is_watermark || (!found && is_named_like_a_version(planned))) found = static_cast<ColumnIndex>(index);
  }
  return found;
}

Findings findings_of(const Plan& plan, std::optional<ColumnIndex> version_column, const Pairing& pairing) {
  Findings findings;
  if (pairing.difference != DriftKind::changed) return findings;
  const SidePlan& side = plan.sides[kSource];
  std::optional<Match> older;
  PerSide<ExcerptReader> readers{ExcerptReader(side, pairing, kSource), ExcerptReader(side, pairing, kTarget)};
  for_each_changed_column(plan, pairing, [&](std::size_t column, Cell) {
    const Rule& rule = side.columns[column].rule;
    const auto source = readers[kSource].at(column);
    const auto copy = readers[kTarget].at(column);
    const Match match = match_of(rule, source, copy);
    findings.changes.push_back({static_cast<ColumnIndex>(column), match});
    if (column == version_column && source && copy && is_older(rule, copy->head, source->head)) older = match;
  });
  if (older) findings.behind = how_far_behind(findings.changes, *older);
  return findings;
}

std::uint64_t print_of_rows(const Pairing& pairing) {
  std::uint64_t print = 0;
  for (const std::size_t side : kSides) {
    const std::uint64_t rows = pairing.earlier_rows[side] + Lookup3::hash(pairing.cells[side], kPrintSeed);
    print = Lookup3::hash(pairing.key, Lookup3::hash(1, print + pairing.sides[side].rows) + rows);
  }
  return print | 1U;
}

RowDiff row_diff_of(const Plan& plan, const Pairing& pairing, const Findings& findings) {
  RowDiff row{.kind = pairing.difference.value()};
  const std::size_t first = first_value_column(plan.sides[kSource]);
  for (const std::size_t side : kSides) {
    if (pairing.sides[side].rows == 0) continue;
    const SidePlan& own = plan.sides[side];
    ExcerptReader reader(own, pairing, side);
    auto& values = (side == kSource ? row.source : row.target).emplace();
    for (std::size_t column = first; column < own.columns.size(); ++column) {
      const auto value = reader.at(column);
      values.push_back(value ? std::optional(shown_value(own.columns[column], *value)) : std::nullopt);
    }
  }
  for (const ColumnFinding& finding : findings.changes) row.changed.push_back(finding.column - first);
  return row;
}

}  // namespace driftd
