#include "daemon/report/html_result.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "core/checked.h"
#include "daemon/report/escape.h"
#include "daemon/report/html.h"
#include "daemon/report/html_chart.h"
#include "daemon/report/sections.h"
#include "daemon/report/wording.h"

namespace driftd::html {
namespace {

constexpr std::size_t kListedKeys = 100;
constexpr std::size_t kKeysBesideRows = 10;
// In the order of TableColumn::Type.
constexpr std::array<std::string_view, 4> kCellClasses{"code", "number", "phrase", "phrase"};

std::string_view class_of(const TableColumn& column) { return kCellClasses.at(static_cast<std::size_t>(column.type)); }

// It takes the focus, so that a keyboard can scroll it.
std::string scrolling_table(std::string_view title, std::string_view head_markup, std::string_view body_markup) {
  return fmt::format(R"(<div class="scroll" tabindex="0" role="group" aria-label="{}"><table><thead><tr>{})"
                     R"(<tbody>{}</table></div>)",
                     title, head_markup, body_markup);
}

std::string rest_note(const CheckResult& result, std::size_t shown) {
  if (result.drift.total() <= shown) return {};
  return fmt::format(R"(<p class="note">The first {} of {}. JSON and CSV list {} keys.</p>)", count_text(shown),
                     count_text(result.drift.total()), count_text(result.drift_keys.size()));
}

std::string section_card(const Section& section, std::string_view css_class = "", const std::string& note_markup = "") {
  if (section.empty()) return {};
  const auto& [columns, rows] = section.table;
  std::string head;
  for (const TableColumn& column : columns) head += fmt::format(R"(<th class="{}">{})", class_of(column), column.name);
  std::string body;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    body += section.alarming.contains(row) ? "\n<tr class=\"alarming\">" : "\n<tr>";
    for (std::size_t column = 0; column < columns.size(); ++column) {
      body += fmt::format(R"(<td class="{}">{})", class_of(columns[column]), html_text(rows[row][column].value_or("")));
    }
  }
  return card(section.title, scrolling_table(section.title, head, body) + note_markup, css_class);
}

std::string key_map_card(const KeyMap& map) {
  if (map.stretches.empty()) return {};
  std::vector<Bar> bars;
  bars.reserve(map.stretches.size());
  for (const DriftCounts& drift : map.stretches) {
    bars.push_back({drift, fmt::format("Stretch {} of {}", bars.size() + 1, map.stretches.size())});
  }
  return card("Where in the key range",
              drift_chart(bars, "Drifted rows along the range of " + map.column) +
                  axis(key_text({map.first}), map.column, key_text({map.last})),
              "half");
}

std::string columns_card(const CheckResult& result) {
  const auto& counts = result.explanation.drift_by_column;
  if (counts.empty()) return {};
  const std::uint64_t most = std::ranges::max(counts | std::views::values);
  std::string body;
  for (const Section section = columns_section(result); const TableRow& row : section.table.rows) {
    body += fmt::format(R"(<tr><td class="code">{}<td class="meter"><progress max="{}" value="{}" aria-hidden="true">)"
                        R"(</progress><td class="number">{})",
                        html_text(*row[0]), most, counts.at(*row[0]), *row[1]);
  }
  return card("Columns", scrolling_table("Columns", R"(<th>column<td><th class="number">changed rows)", body), "half");
}

// Marks what lies between the start and the end that both texts share.
std::string marked(std::string_view text, std::string_view other) {
  const auto continues = [&](std::size_t at) {
    return at < text.size() && (static_cast<unsigned char>(text[at]) & 0xC0U) == 0x80U;
  };
  auto begin = static_cast<std::size_t>(std::ranges::mismatch(text, other).in1 - text.begin());
  std::size_t end = text.size();
  for (std::size_t other_end = other.size();
       end > begin && other_end > begin && text[end - 1] == other[other_end - 1];) {
    --end;
    --other_end;
  }
  while (begin > 0 && continues(begin)) --begin;
  while (continues(end)) ++end;
  return fmt::format("{}<mark>{}</mark>{}", html_text(text.substr(0, begin)),
                     html_text(text.substr(begin, end - begin)), html_text(text.substr(end)));
}

std::string value_cell(std::string_view side, const std::optional<std::string>& value,
                       const std::optional<std::string>& other) {
  if (!value) return fmt::format(R"(<td class="absent {}">no row)", side);
  return fmt::format(R"(<td class="code {}">{})", side, other ? marked(*value, *other) : html_text(*value));
}

std::string rows_card(const CheckResult& result) {
  const Explanation& explanation = result.explanation;
  if (explanation.rows.empty()) return {};
  std::string body;
  for (const RowDiff& row : explanation.rows) {
    const std::vector<ValuePair> pairs = pairs_of(row, explanation.columns);
    std::string start = fmt::format(R"(<td rowspan="{0}">{1}<td rowspan="{0}" class="code">{2})", pairs.size(),
                                    badge(name_of(row.kind), name_of(row.kind)), html_text(key_text(row.key)));
    for (const ValuePair& pair : pairs) {
      body +=
          fmt::format("\n<tr>{}<td class=\"code\">{}{}{}", std::exchange(start, ""), html_text(pair.column),
                      value_cell("source", pair.source, pair.target), value_cell("target", pair.target, pair.source));
    }
  }
  return card("Rows side by side",
              scrolling_table("Rows", "<th>kind<th>key<th>column<th>source<th>target", body) +
                  rest_note(result, explanation.rows.size()),
              "rows");
}

std::string figure(std::string_view label, std::uint64_t count, std::string_view tone) {
  return fmt::format(R"(<div class="{}"><dt>{}<dd>{}</div>)", count > 0 ? tone : "zero", label, count_text(count));
}

std::string figures(const CheckResult& result) {
  if (result.error || !was_checked(result)) return {};
  const std::string_view scanned = result.mode == Mode::incremental ? "recent rows checked" : "rows checked";
  std::string markup = result.estimate ? figure("keys sampled", result.estimate->sampled, "plain")
                                       : figure(scanned, result.rows_checked, "plain");
  for (const DriftKind kind : kDriftKinds) markup += figure(name_of(kind), result.drift[kind], name_of(kind));
  return fmt::format(R"(<dl class="figures">{}</dl>)", markup);
}

}  // namespace

std::string summary(const CheckResult& result) {
  std::string facts;
  for (const Fact& fact : facts_of(result)) {
    facts += fmt::format("<div><dt>{}<dd>{}</div>", fact.label, html_text(fact.value));
  }
  if (facts.empty()) return R"(<p class="card note">No check has finished yet.</p>)";
  return fmt::format(R"(<div class="card{}">{}<dl class="facts">{}</dl></div>{})", result.error ? " alarming" : "",
                     figures(result), facts, section_card(causes_section(result), "causes"));
}

std::string findings(const CheckResult& result) {
  const Section keys = keys_section(result, result.explanation.rows.empty() ? kListedKeys : kKeysBesideRows);
  return fmt::format(R"(<div class="cards">{}{}{}{}{}{}{}</div>)", key_map_card(result.explanation.key_map),
                     columns_card(result), section_card(schema_section(result), "half"),
                     section_card(checks_section(result), "half"), rows_card(result),
                     section_card(statistics_section(result), "statistics"),
                     section_card(keys, "", rest_note(result, keys.table.rows.size())));
}

std::string card(std::string_view title, std::string_view markup, std::string_view css_class) {
  return fmt::format("<section class=\"card {}\"><h2>{}</h2>{}</section>\n", css_class, html_text(title), markup);
}

}  // namespace driftd::html
