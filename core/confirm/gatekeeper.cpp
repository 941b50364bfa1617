#include "core/confirm/gatekeeper.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/plural.h"

namespace driftd {
namespace {

std::string rows_in_words(std::uint64_t rows) { return plural(rows, "row"); }

// A repeated key is one row of drift however often it occurs. This counts the wrong rows beyond that one.
std::uint64_t further_repeats(const Suspect& suspect) {
  if (suspect.kind != DriftKind::duplicate) return 0;
  const auto [fewer, more] = std::minmax(suspect.sides[kSource].rows, suspect.sides[kTarget].rows);
  return more - std::min<std::uint64_t>(more, fewer > 0 ? 2 : 1);
}

}  // namespace

void require_gated_columns(const ComparisonSpec& spec, const TableInfo& source, const Plan& plan) {
  if (spec.from_pattern) return;  // One list serves many tables.
  std::vector<std::string> names;
  names.reserve(source.columns.size());
  for (const Column& column : source.columns) names.push_back(column.name);
  const SidePlan& side = plan.sides[kSource];
  const auto require = [&](const std::string& name, std::string_view setting) {
    const auto refuse = [&](const std::string& reason) {
      throw Error(ErrorKind::schema, fmt::format("{} names '{}', but {}", setting, name, reason));
    };
    const auto index = find_name(names, name);
    if (!index)
      refuse(fmt::format("the source table {} has no such column; it has: {}", source.name, fmt::join(names, ", ")));
    if (side.multiset) refuse("rows without a key are only ever missing or extra; set primary_key");
    const auto is_it = [&](const PlannedColumn& planned) { return planned.column.name == names[*index]; };
    if (std::ranges::none_of(side.columns, is_it) && std::ranges::count(plan.lost_columns, names[*index]) == 0)
      refuse("that column is not compared");
    if (std::ranges::any_of(side.key(), is_it))
      refuse("that is part of the key, and a row with another key is missing or extra");
  };
  for (const auto& entry : spec.gates.columns) require(entry.first, "thresholds");
  for (const std::string& name : spec.gates.expected_changes) require(name, "expected_changes");
}

bool is_confined_to(const ColumnSet& changed, const ColumnSet& allowed) {
  return !changed.empty() && std::ranges::includes(allowed, changed);
}

Gatekeeper::Gatekeeper(const Gates& gates, const Ledger& ledger, const std::vector<Ack>& acks, Instant now)
    : ledger_(ledger), table_(gates.table) {
  const auto index_of = [&](const std::string& name) -> std::optional<ColumnIndex> {
    const auto& names = ledger.layout.columns;
    const auto exact = std::ranges::find(names, name);
    if (exact != names.end()) return static_cast<ColumnIndex>(exact - names.begin());
    const auto alike = [&](const std::string& own) { return find_name({own}, name).has_value(); };
    if (std::ranges::count_if(names, alike) != 1) return std::nullopt;
    return static_cast<ColumnIndex>(std::ranges::find_if(names, alike) - names.begin());
  };
  for (const auto& [name, threshold] : gates.columns) {
    if (const auto index = index_of(name)) thresholds_[*index] = threshold;
  }
  for (const std::string& name : gates.expected_changes) {
    if (const auto index = index_of(name); index && !thresholds_.contains(*index)) expected_.insert(*index);
  }
  for (const Ack& ack : acks) {
    if (now < ack.expires_at && !ack.print.empty()) prints_.insert(ack.print);
  }
}

bool Gatekeeper::is_acknowledged(const Suspect& suspect) const {
  return !prints_.empty() && suspect.confirmed && prints_.contains(suspect.print_text());
}

bool Gatekeeper::has_column_gates(const Suspect& suspect) const {
  const auto gated = [&](const ColumnFinding& at) {
    return expected_.contains(at.column) || thresholds_.contains(at.column);
  };
  return suspect.confirmed && !suspect.findings.changes.empty() && std::ranges::all_of(suspect.findings.changes, gated);
}

ColumnSet Gatekeeper::columns_passing(std::uint64_t rows) const {
  std::set<ColumnIndex> columns = expected_;
  for (const auto& [column, threshold] : thresholds_) {
    if (limit_of(threshold).rows >= rows) columns.insert(column);
  }
  return {columns.begin(), columns.end()};
}

Gatekeeper::Limit Gatekeeper::limit_of(const Threshold& threshold) const {
  Limit limit{threshold.rows.value_or(0), rows_in_words(threshold.rows.value_or(0))};
  if (!threshold.percent) return limit;
  // The nudge keeps 0.7% of 1,000 from falling just short of 7.
  const auto share =
      static_cast<std::uint64_t>(static_cast<double>(ledger_.source_rows) * *threshold.percent / 100 * (1 + 1e-12));
  if (threshold.rows && *threshold.rows <= share) return limit;
  return {share, fmt::format("{}% of {}", *threshold.percent, rows_in_words(ledger_.source_rows))};
}

std::set<ColumnIndex> Gatekeeper::judge_columns(const RowsByColumns& changed, std::uint64_t unexplained,
                                                std::vector<std::string>& notes) const {
  std::map<ColumnIndex, std::uint64_t> by_column;
  for (const auto& [columns, rows] : changed) {
    for (const ColumnIndex column : columns) by_column[column] += rows;
  }
  const auto opening = [&](ColumnIndex column) {
    return fmt::format("{} differs in {}", ledger_.layout.columns.at(column), rows_in_words(by_column[column]));
  };
  for (const ColumnIndex column : expected_) {
    if (by_column[column] > 0) notes.push_back(opening(column) + ", as expected");
  }
  std::set<ColumnIndex> passed;
  for (const auto& [column, threshold] : thresholds_) {
    const std::uint64_t most = by_column[column] + unexplained;
    if (most == 0) continue;
    const Limit limit = limit_of(threshold);
    if (most > limit.rows) passed.insert(column);
    notes.push_back(fmt::format("{}{}, {} its threshold of {}", opening(column),
                                unexplained > 0 ? fmt::format(" and perhaps {} more", unexplained) : "",
                                most > limit.rows ? "over" : "within", limit.words));
  }
  return passed;
}

void Gatekeeper::judge(CheckResult& result) const {
  for (DriftKey& key : result.drift_keys) key.acknowledged = prints_.contains(key.print);
  result.gate_notes.clear();
  result.drift_tolerated = 0;
  const bool has_table_threshold = table_ != Threshold();
  if (!has_table_threshold && thresholds_.empty() && expected_.empty() && prints_.empty()) return;

  RowsByColumns changed = ledger_.overflow.vouched ? ledger_.overflow.tally.by_columns : RowsByColumns();
  std::uint64_t acknowledged = 0;
  std::uint64_t repeats = 0;
  std::uint64_t unexplained = result.drift[DriftKind::changed];
  ledger_.for_each_confirmed([&](const Suspect& suspect) {
    if (is_acknowledged(suspect)) {
      acknowledged += rows_affected(suspect.kind, suspect.sides);
      unexplained -= suspect.kind == DriftKind::changed ? std::min<std::uint64_t>(unexplained, 1) : 0;
    } else if (!suspect.findings.changes.empty()) {
      ++changed[suspect.findings.columns()];
    } else {
      repeats += further_repeats(suspect);
    }
  });
  for (const auto& entry : changed) unexplained -= std::min(unexplained, entry.second);
  if (acknowledged > 0) result.gate_notes.push_back(rows_in_words(acknowledged) + " acknowledged");

  const auto passed = judge_columns(changed, unexplained, result.gate_notes);
  std::uint64_t excused = acknowledged;
  std::uint64_t refused = passed.empty() ? 0 : unexplained;
  for (const auto& [columns, rows] : changed) {
    if (std::ranges::any_of(columns, [&](ColumnIndex at) { return passed.contains(at); })) {
      refused += rows;
    } else if (std::ranges::all_of(
                   columns, [&](ColumnIndex at) { return expected_.contains(at) || thresholds_.contains(at); })) {
      excused += rows;
    }
  }
  const std::uint64_t total = result.drift.total();
  const std::uint64_t rest = total - std::min(total, excused + refused);
  const Limit limit = limit_of(table_);
  const bool within = rest + repeats <= limit.rows;
  result.drift_tolerated = std::min(total, excused + (within ? rest : 0));
  if (!has_table_threshold || rest == 0) return;
  result.gate_notes.push_back(fmt::format(
      "{}{} drifted{}, {} the table's threshold of {}", rest < total ? "another " : "", rows_in_words(rest + repeats),
      repeats > 0 ? ", counting each repeat of a key" : "", within ? "within" : "over", limit.words));
}

}  // namespace driftd
