#include "daemon/report/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <vector>

#include "daemon/report/colour.h"
#include "daemon/report/sections.h"
#include "daemon/report/wording.h"

namespace driftd {
namespace {

constexpr std::size_t kListedKeys = 20;

std::string field(std::string_view label, std::string_view value) {
  return fmt::format("  {:<14}{}\n", label, printable(value));
}

std::string indented(std::string_view lines) {
  std::string text;
  for (const auto line : lines | std::views::split('\n')) {
    if (!line.empty()) text.append("    ").append(line.begin(), line.end()) += '\n';
  }
  return text;
}

std::string columns_text(const std::vector<PlanSummary::Column>& columns) {
  Table table{{{"column"}, {"source"}, {"target"}, {"compared as"}}};
  for (const auto& column : columns) {
    table.rows.push_back({column.name, column.source_type, column.target_type, column.compared_as});
  }
  return indented(render_table(table, Format::text));
}

class ResultText {
 public:
  ResultText(const CheckResult& result, bool coloured) : result_(result), coloured_(coloured) {}

  [[nodiscard]] std::string whole() const {
    std::string text = headline();
    for (const Fact& fact : facts_of(result_)) text += field(fact.label, fact.value);
    for (const Section& section : sections_of(result_)) {
      text += heading(section.title) + indented(render_table(section.table, Format::text));
    }
    if (result_.drift.total() == 0) return text;
    const std::size_t rows = result_.explanation.rows.size();
    const std::size_t shown = rows > 0 ? rows : std::min(result_.drift_keys.size(), kListedKeys);
    if (shown > 0) text += (rows > 0 ? rows_text() : keys_text()) + indented(unlisted_text(result_, shown));
    return text;
  }

 private:
  [[nodiscard]] std::string headline() const {
    const bool bad = result_.state == State::error || result_.state == State::drift;
    const Style style = result_.state == State::in_sync ? Style::green : (bad ? Style::red : Style::yellow);
    return fmt::format("{}: {}\n", painted(coloured_, Style::bold, printable(result_.comparison)),
                       painted(coloured_, style, verdict_of(result_)));
  }

  [[nodiscard]] std::string heading(std::string_view title) const {
    return fmt::format("\n  {}\n", painted(coloured_, Style::bold, title));
  }

  [[nodiscard]] std::string keys_text() const {
    std::string text = heading("Keys");
    for (const DriftKey& key : result_.drift_keys | std::views::take(kListedKeys)) {
      text += fmt::format("    {:<12}{}{}{}\n", name_of(key.kind), key_text(key.key),
                          key.columns.empty() ? "" : "  in " + printable(listed(key.columns)),
                          key.acknowledged ? "  (acknowledged)" : "");
    }
    return text;
  }

  [[nodiscard]] std::string rows_text() const {
    std::string text = heading("Rows (- source, + target)");
    for (const RowDiff& row : result_.explanation.rows) {
      text += fmt::format("    {:<12}{}\n", name_of(row.kind), key_text(row.key));
      for (const ValuePair& pair : pairs_of(row, result_.explanation.columns)) {
        text += side_text(Style::red, '-', pair.column, pair.source) +
                side_text(Style::green, '+', pair.column, pair.target);
      }
    }
    return text;
  }

  [[nodiscard]] std::string side_text(Style style, char sign, const std::string& column,
                                      const std::optional<std::string>& value) const {
    if (!value || value->empty()) return {};
    const std::string line = fmt::format("{} {}{}{}", sign, column, column.empty() ? "" : ": ", *value);
    return fmt::format("      {}\n", painted(coloured_, style, printable(line)));
  }

  const CheckResult& result_;
  bool coloured_;
};

}  // namespace

std::string printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) return std::string(text);
  std::string shown;
  // fmt's debug format would also escape quotes and backslashes, so it gets the stretches between them.
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\"\\"), text.size());
    const std::string quoted = fmt::format("{:?}", text.substr(0, end));
    shown.append(quoted, 1, quoted.size() - 2).append(text.substr(end, 1));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return shown;
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

std::string result_text(const CheckResult& result, bool coloured) { return ResultText(result, coloured).whole(); }

std::string plan_text(std::string_view comparison, const PlanSummary& plan) {
  if (plan.columns.empty())
    return fmt::format("{}: the target lacks the table (reported as drift)\n", printable(comparison));
  std::string text = fmt::format("{}: OK\n", printable(comparison));
  text += field("key", plan.key.empty() ? "none: rows are compared as multisets" : listed(plan.key));
  text += field("hashing", plan.hashing);
  text += field("buckets", plan.buckets);
  text += field("evidence", plan.evidence);
  if (!plan.lost_columns.empty()) text += field("lost columns", listed(plan.lost_columns) + " (reported as drift)");
  for (const std::string& note : plan.shaping) text += field("shaping", note);
  for (const std::string& warning : plan.warnings) text += field("warning", warning);
  return text + columns_text(plan.columns);
}

}  // namespace driftd
