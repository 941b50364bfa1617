#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/check.h"
#include "core/confirm/gatekeeper.h"
#include "core/context.h"
#include "core/inspect/rule_list.h"
#include "core/inspect/validation.h"
#include "core/plan/loaders.h"
#include "core/values/text.h"

namespace driftd {
namespace {

constexpr PerSide<std::string_view> kRoles{"source", "target"};

std::string compared_as(const Column& source, const Column& target, const Rule& rule) {
  constexpr std::array kForms{"number", "number", "32-bit float", "float", "text",     "UUID",
                              "bytes",  "date",   "timestamp",    "time",  "interval", "JSON"};
  std::string text = fmt::format("{}{}", rule.array ? "array of " : "", kForms.at(static_cast<std::size_t>(rule.form)));
  if (rule.padded && rule.form == Form::text) text += ", ignoring trailing spaces";
  if (rule.fraction_digits < kMaxFractionDigits) text += fmt::format(", to {} decimal places", rule.fraction_digits);
  if (rule.float_digits < Rule{}.float_digits) text += fmt::format(", to {} significant digits", rule.float_digits);
  if (rule.shift != nullptr) text += ", across time zones";
  if (rule.tolerance != Tolerance()) text += ", " + in_words(rule.tolerance);
  if (source.kind == Kind::unknown || target.kind == Kind::unknown) {
    text += fmt::format(" (driftd does not know the type {}, and reads its text)",
                        (source.kind == Kind::unknown ? source : target).type);
  }
  return text;
}

std::string hashing_of(const Plan& plan) {
  constexpr std::array kSchemes{"native", "MD5", "SHA-256"};
  const auto place = [&](std::size_t side) { return plan.sides[side].hashes_itself ? "in its server" : "in driftd"; };
  return fmt::format("{}: the source {}, the target {}", kSchemes.at(static_cast<std::size_t>(plan.scheme)),
                     place(kSource), place(kTarget));
}

std::string evidence_of(const ComparisonSpec& spec, const Plan& plan, const Fencing& fencing) {
  std::string text;
  if (fencing.strength >= FenceStrength::ordered) {
    text = "exact fence: " + fencing.description;
  } else {
    text = fencing.forward ? "weak fence: " + fencing.description + "; then rechecks" : "no fence: rechecks";
  }
  const auto& watermark = plan.sides[kSource].watermark;
  if (watermark && !spec.guessed_watermark && spec.grace > Duration::zero()) {
    text += fmt::format("; rows with {} within {} s of now are in flight", watermark->name, seconds_of(spec.grace));
  }
  return text;
}

void add_warnings(const Plan& plan, const TablePair& tables, std::vector<std::string>& warnings) {
  for (const std::size_t side : kSides) {
    const SidePlan& planned = plan.sides[side];
    if (planned.watermark && !planned.watermark->indexed) {
      warnings.push_back(fmt::format("the watermark {} has no index at the {}, so an incremental run scans the table",
                                     planned.watermark->name, kRoles[side]));
    }
    if (!planned.hashes_itself && tables.readers[side]->info().is_server) {
      warnings.push_back(fmt::format("the {} cannot hash these rows itself, so all of them are fetched", kRoles[side]));
    }
  }
  if (plan.sides[kSource].watermark && !plan.sides[kTarget].watermark) {
    warnings.emplace_back("the target has no usable watermark, so every run is a full sweep");
  }
  if (plan.sides[kSource].multiset) {
    warnings.emplace_back("there is no key, so a changed row shows as one missing and one extra, each as a digest");
  } else if (!plan.sides[kSource].unique && !plan.sides[kTarget].unique) {
    warnings.emplace_back("neither side enforces the key, so each sweep also searches for repeated keys");
  }
}

void describe_loaders(const ComparisonSpec& spec, const PerSide<const TableInfo*>& tables, PlanSummary& summary) {
  bool found_preset = spec.preset == Preset::automatic || spec.preset == Preset::none;
  for (const std::size_t side : kSides) {
    std::map<Preset, std::vector<std::string>> names;
    for (const LoaderColumn& added : loader_columns(spec, tables, side))
      names[added.loader].push_back(added.column->name);
    for (const auto& [loader, columns] : names) {
      summary.shaping.push_back(
          fmt::format("{}'s columns at the {}: {}", name_of(loader), kRoles[side], fmt::join(columns, ", ")));
    }
    found_preset = found_preset || names.contains(spec.preset);
  }
  if (!found_preset)
    summary.warnings.push_back(fmt::format("neither side has a column of {}, the preset", name_of(spec.preset)));
}

// It quotes no SQL, which may hold the value of a variable.
void describe_shape(const ComparisonSpec& spec, const SidePlan& plan, std::size_t side, PlanSummary& summary) {
  const Shape& shape = side == kSource ? spec.source_shape : spec.target_shape;
  const auto note = [&](const std::string& text) {
    summary.shaping.push_back(fmt::format("{}: {}", kRoles[side], text));
  };
  if (!shape.query.empty()) note("a query, which each read runs whole");
  if (!spec.where.empty() || !shape.where.empty()) note("only the rows that its filter admits");
  for (const auto& entry : shape.expressions) note(entry.first + " is an expression");
  if (plan.newest_by) note(fmt::format("of the rows with one key, the highest {} counts", plan.newest_by->name));
  for (const DeleteMark& mark : plan.delete_marks)
    note(fmt::format("rows that {} marks as deleted count as absent", mark.column.name));
  if (side == kTarget && !spec.soft_delete.empty()) note("rows that meet soft_delete count as absent");
}

}  // namespace

PlanSummary summarise_plan(const ComparisonSpec& spec, const Opener& opener, const std::stop_token& stop) {
  TablePair tables;
  Plan plan;
  open_and_plan(spec, opener, stop, tables, plan);
  if (tables.readers[kTarget]->info().absent) return {};  // Only then has it no columns.
  require_gated_columns(spec, tables.readers[kSource]->info(), plan);
  for (const std::size_t side : kSides) {
    const Validation unsound_rules_throw(*tables.readers[side], plan.sides[side], rules_of_side(spec, side));
  }
  const auto& [source, target] = plan.sides;
  PlanSummary summary{.lost_columns = plan.lost_columns,
                      .hashing = hashing_of(plan),
                      .buckets = plan.has_key_ranges() ? "ranges of the key" : "hashes of the key",
                      .evidence = evidence_of(spec, plan, tables.fencing)};
  for (std::size_t index = 0; index < source.columns.size(); ++index) {
    const auto& [column, rule] = source.columns[index];
    const Column& other = target.columns[index].column;
    if (rule.key && !source.multiset) summary.key.push_back(column.name);
    const bool renamed = case_folded(column.name) != case_folded(other.name);
    summary.columns.push_back({renamed ? column.name + " -> " + other.name : column.name, column.type, other.type,
                               compared_as(column, other, rule)});
  }
  describe_loaders(spec, {&tables.readers[kSource]->info(), &tables.readers[kTarget]->info()}, summary);
  for (const std::size_t side : kSides) describe_shape(spec, plan.sides[side], side, summary);
  add_warnings(plan, tables, summary.warnings);
  return summary;
}

}  // namespace driftd
