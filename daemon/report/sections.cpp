#include "daemon/report/sections.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>

#include "daemon/report/text.h"
#include "daemon/report/wording.h"

namespace driftd {
namespace {

constexpr auto kNumber = TableColumn::Type::number;
constexpr auto kPhrase = TableColumn::Type::phrase;
constexpr std::size_t kExampleKeys = 3;

Section without_blank_columns(Section section) {
  auto& [columns, rows] = section.table;
  for (auto column = std::ssize(columns) - 1; column >= 0; --column) {
    if (!std::ranges::all_of(rows, [&](const TableRow& row) { return *(row.begin() + column) == ""; })) continue;
    columns.erase(columns.begin() + column);
    for (TableRow& row : rows) row.erase(row.begin() + column);
  }
  return section;
}

void add_row(Section& section, TableRow row, bool alarming) {
  if (alarming) section.alarming.insert(section.table.rows.size());
  section.table.rows.push_back(std::move(row));
}

std::string bound_text(const std::optional<std::string>& bound) { return bound == "" ? R"("")" : bound.value_or(""); }

TableRow statistics_row(const std::string& column, const char* side, const ColumnStatistics& of, std::string shift) {
  const double null_rate = static_cast<double>(of.nulls) / static_cast<double>(std::max<std::uint64_t>(of.rows, 1));
  return {column,
          side,
          count_text(of.rows),
          of.nulls == 0 ? "0" : fmt::format("{} ({})", count_text(of.nulls), percent_text(null_rate)),
          of.distinct ? count_text(*of.distinct) : "",
          bound_text(of.min),
          bound_text(of.max),
          of.mean ? fmt::format("{:.10g}", *of.mean) : "",
          std::move(shift)};
}

std::optional<std::string> whole_row(const std::optional<RowDiff::Values>& values,
                                     const std::vector<std::string>& columns) {
  if (!values) return std::nullopt;
  std::vector<std::string> parts;
  parts.reserve(values->size());
  for (std::size_t index = 0; index < values->size(); ++index) {
    parts.push_back(fmt::format("{}: {}", columns.at(index), value_text((*values)[index])));
  }
  return listed(parts);
}

}  // namespace

Section causes_section(const CheckResult& result) {
  Section section{"Causes", {{{"cause", kPhrase}, {"column"}, {"rows", kNumber}, {"detail", kPhrase}, {"examples"}}}};
  for (const Cause& cause : result.explanation.causes) {
    std::vector<std::string> examples;
    for (const auto& key : cause.example_keys | std::views::take(kExampleKeys)) examples.push_back(key_text(key));
    section.table.rows.push_back(
        {spaced(name_of(cause.kind)), cause.column, count_text(cause.rows), cause.full_detail(), listed(examples)});
  }
  return without_blank_columns(std::move(section));
}

Section columns_section(const CheckResult& result) {
  using Count = std::pair<std::string, std::uint64_t>;
  std::vector<Count> counts(result.explanation.drift_by_column.begin(), result.explanation.drift_by_column.end());
  std::ranges::stable_sort(counts, std::greater(), &Count::second);
  Section section{"Columns", {{{"column"}, {"changed rows", kNumber}}}};
  for (const auto& [column, rows] : counts) section.table.rows.push_back({column, count_text(rows)});
  return section;
}

Section schema_section(const CheckResult& result) {
  Section section{"Schema", {{{"change", kPhrase}, {"column"}, {"source"}, {"target"}}}};
  for (const SchemaChange& change : result.schema_changes) {
    using enum SchemaChange::Kind;
    add_row(section, {std::string(name_of(change.kind)), change.column, change.source, change.target},
            change.kind == lost || change.kind == renamed || change.kind == narrowed);
  }
  return without_blank_columns(std::move(section));
}

Section checks_section(const CheckResult& result) {
  std::vector<RuleOutcome> outcomes = result.checks;
  std::ranges::stable_sort(outcomes, {}, &RuleOutcome::passed);
  Section section{"Checks", {{{"outcome", kPhrase}, {"check"}, {"side", kPhrase}, {"detail", kPhrase}}}};
  for (const RuleOutcome& outcome : outcomes) {
    add_row(section, {outcome.passed ? "passed" : "FAILED", outcome.name, outcome.side, outcome.detail},
            !outcome.passed);
  }
  return without_blank_columns(std::move(section));
}

Section statistics_section(const CheckResult& result) {
  std::vector<StatisticsDiff> diffs = result.statistics;
  std::ranges::stable_sort(diffs, std::greater(), &StatisticsDiff::shifted);
  Section section{"Statistics",
                  {{{"column"},
                    {"side", kPhrase},
                    {"rows", kNumber},
                    {"nulls", kNumber},
                    {"distinct", kNumber},
                    {"min"},
                    {"max"},
                    {"mean", kNumber},
                    {"divergence", kPhrase}}}};
  for (const StatisticsDiff& diff : diffs) {
    const std::string shift =
        diff.divergence ? fmt::format("{:.3f}{}", *diff.divergence, diff.shifted ? " SHIFTED" : "") : "";
    add_row(section, statistics_row(diff.column, "source", diff.source, ""), diff.shifted);
    add_row(section, statistics_row("", "target", diff.target, shift), diff.shifted);
  }
  return without_blank_columns(std::move(section));
}

std::vector<Section> sections_of(const CheckResult& result) {
  std::vector<Section> sections{causes_section(result), columns_section(result), schema_section(result),
                                checks_section(result), statistics_section(result)};
  std::erase_if(sections, std::mem_fn(&Section::empty));
  return sections;
}

Section keys_section(const CheckResult& result, std::size_t limit) {
  Section section{"Keys", {{{"kind", kPhrase}, {"key"}, {"columns"}, {"first seen", kPhrase}, {"note", kPhrase}}}};
  for (const DriftKey& key : result.drift_keys | std::views::take(limit)) {
    section.table.rows.push_back({std::string(name_of(key.kind)), key_text(key.key), listed(key.columns),
                                  time_text(key.first_seen), key.acknowledged ? "acknowledged" : ""});
  }
  return without_blank_columns(std::move(section));
}

std::string unlisted_text(const CheckResult& result, std::size_t shown) {
  if (result.drift.total() <= shown) return {};
  std::string text = fmt::format("and {} more", count_text(result.drift.total() - shown));
  const std::size_t keys = result.drift_keys.size();
  return keys > shown ? text + "; --format json lists " + counted(keys, "key") : text;
}

std::vector<ValuePair> pairs_of(const RowDiff& row, const std::vector<std::string>& columns) {
  if (!row.source || !row.target || row.changed.empty()) {
    return {{"", whole_row(row.source, columns), whole_row(row.target, columns)}};
  }
  std::vector<ValuePair> pairs;
  pairs.reserve(row.changed.size());
  for (const std::size_t index : row.changed) {
    pairs.push_back({columns.at(index), value_text(row.source->at(index)), value_text(row.target->at(index))});
  }
  return pairs;
}

}  // namespace driftd
