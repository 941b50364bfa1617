#include "daemon/report/markdown.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "daemon/report/escape.h"
#include "daemon/report/sections.h"
#include "daemon/report/text.h"
#include "daemon/report/wording.h"

namespace driftd {
namespace {

// GitHub takes 65,536 characters. The rest is for the closing line, and for what a workflow adds.
constexpr std::size_t kReportBytes = 60'000;
constexpr std::size_t kTableBytes = 6'000;
constexpr std::size_t kTableRows = 20;
constexpr std::size_t kListedRows = 10;
constexpr std::size_t kCellCharacters = 160;
constexpr std::size_t kFactCharacters = 600;
constexpr auto kPhrase = TableColumn::Type::phrase;

std::string clipped(const std::string& text, std::size_t characters) {
  const std::string start = fmt::format("{:.{}}", text, characters);
  return start.size() < text.size() ? start + "…" : start;
}

// Takes rows while they fit. `total` counts those that the table stands for.
std::string table_markdown(Table table, std::uint64_t total) {
  table.rows.resize(std::min(table.rows.size(), kTableRows));
  for (auto& cell : table.rows | std::views::join) cell = clipped(cell.value_or("NULL"), kCellCharacters);
  std::string text = render_table(table, Format::markdown);
  while (text.size() > kTableBytes && !table.rows.empty()) {
    table.rows.pop_back();
    text = render_table(table, Format::markdown);
  }
  if (total > table.rows.size()) text += fmt::format("\nAnd {} more.\n", count_text(total - table.rows.size()));
  return text;
}

std::string folded(std::string_view title, const std::string& body) {
  return fmt::format("\n<details><summary>{}</summary>\n\n{}\n</details>\n", title, body);
}

std::string rows_markdown(const Explanation& explanation) {
  Table table{{{"kind", kPhrase}, {"key"}, {"column"}, {"source"}, {"target"}}};
  for (const RowDiff& row : explanation.rows | std::views::take(kListedRows)) {
    for (const ValuePair& pair : pairs_of(row, explanation.columns)) {
      table.rows.push_back({std::string(name_of(row.kind)), key_text(row.key), pair.column, pair.source.value_or(""),
                            pair.target.value_or("")});
    }
  }
  return table_markdown(table, table.rows.size());
}

std::string facts_markdown(const CheckResult& result) {
  std::string text;
  for (const Fact& fact : facts_of(result)) {
    if (text.size() > kTableBytes) return text + "- And more.\n";
    const std::string value = clipped(fact.value, kFactCharacters);
    text += fmt::format("- **{}:** {}\n", fact.label, fact.quotes_user ? markdown_code(value) : markdown_phrase(value));
  }
  return text;
}

// Its parts are bounded so that the first one always fits.
std::string result_markdown(const CheckResult& result) {
  std::string text = fmt::format("\n### {}: {}\n\n{}", markdown_code(clipped(result.comparison, kCellCharacters)),
                                 verdict_of(result), facts_markdown(result));
  for (const Section& section : sections_of(result)) {
    text += fmt::format("\n**{}**\n\n{}", section.title, table_markdown(section.table, section.table.rows.size()));
  }
  if (const Section keys = keys_section(result, kListedRows); !keys.empty()) {
    text += folded(keys.title, table_markdown(keys.table, result.drift.total()));
  }
  if (!result.explanation.rows.empty()) text += folded("First rows", rows_markdown(result.explanation));
  return text;
}

std::string overview_markdown(const std::vector<const CheckResult*>& results) {
  Table table{{{"comparison"}, {"state", kPhrase}, {"rows checked", TableColumn::Type::number}, {"findings"}}};
  for (const CheckResult* result : results | std::views::take(kTableRows)) {
    table.rows.push_back({result->comparison, verdict_of(*result),
                          result->error ? "" : count_text(result->rows_checked), gist_of(*result)});
  }
  return '\n' + table_markdown(table, results.size());
}

bool has_more_to_say(const CheckResult& result) {
  return result.state != State::in_sync || result.drift.total() > 0 || result.estimate || result.rows_in_flight > 0 ||
         !sections_of(result).empty();
}

}  // namespace

std::string markdown_report(std::span<const CheckResult> results) {
  std::vector<const CheckResult*> sorted = worst_first(results);
  std::string text = fmt::format("## driftd checked {}\n", tally_of(results));
  if (sorted.size() > 1) {
    text += overview_markdown(sorted);
    std::erase_if(sorted, [](const CheckResult* result) { return !has_more_to_say(*result); });
  }
  for (std::size_t shown = 0; shown < sorted.size(); ++shown) {
    const std::string part = result_markdown(*sorted[shown]);
    if (text.size() + part.size() > kReportBytes) {
      return text + fmt::format("\nThe details of {} do not fit here. `--format html` shows all.\n",
                                counted(sorted.size() - shown, "more comparison"));
    }
    text += part;
  }
  return text;
}

}  // namespace driftd
