#include "daemon/report/text.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <vector>

namespace driftd {
namespace {

constexpr std::size_t kListedKeys = 20;

std::string field(std::string_view label, std::string_view value) {
  return fmt::format("  {:<14}{}\n", label, printable(value));
}

std::string listed(const std::vector<std::string>& items) { return fmt::to_string(fmt::join(items, ", ")); }

std::string headline(const CheckResult& result) {
  std::string state(name_of(result.state));
  std::ranges::transform(state, state.begin(),
                         [](char c) { return c == '_' ? ' ' : static_cast<char>(c - 'a' + 'A'); });
  return fmt::format("{}: {}\n", printable(result.comparison), state);
}

std::string key_text(const std::vector<KeyPart>& key) {
  std::vector<std::string> parts;
  for (const KeyPart& part : key) {
    if (part.type == KeyPart::Type::null) {
      parts.emplace_back("NULL");
    } else {
      parts.push_back(part.type == KeyPart::Type::text ? fmt::format("{:?}", part.text) : part.text);
    }
  }
  return parts.size() == 1 ? parts.front() : fmt::format("({})", listed(parts));
}

std::string drift_text(const CheckResult& result) {
  const std::uint64_t total = result.drift.total();
  if (total == 0) return {};
  std::vector<std::string> kinds;
  for (const DriftKind kind : kDriftKinds) {
    if (result.drift[kind] > 0)
      kinds.push_back(fmt::format("{} {}", fmt::group_digits(result.drift[kind]), name_of(kind)));
  }
  std::string text = field("drift", fmt::format("{}: {}", counted(total, "row"), listed(kinds)));
  for (const DriftKey& key : result.drift_keys | std::views::take(kListedKeys)) {
    text += fmt::format("    {:<12}{}\n", name_of(key.kind), key_text(key.key));
  }
  const std::size_t shown = std::min(result.drift_keys.size(), kListedKeys);
  if (total > shown) {
    text += fmt::format("    and {} more", fmt::group_digits(total - shown));
    if (result.drift_keys.size() > shown) text += "; --format json lists " + counted(result.drift_keys.size(), "key");
    text += '\n';
  }
  return text;
}

std::string columns_text(const std::vector<PlanSummary::Column>& columns) {
  std::vector<PlanSummary::Column> rows{{"column", "source", "target", "compared as"}};
  for (const auto& column : columns) {
    rows.push_back({printable(column.name), printable(column.source_type), printable(column.target_type),
                    printable(column.compared_as)});
  }
  const auto width = [&rows](std::string PlanSummary::Column::* cell) {
    return std::ranges::max(rows | std::views::transform([cell](const auto& row) { return (row.*cell).size(); }));
  };
  const auto name = width(&PlanSummary::Column::name);
  const auto source = width(&PlanSummary::Column::source_type);
  const auto target = width(&PlanSummary::Column::target_type);
  std::string text;
  for (const auto& row : rows) {
    text += fmt::format("    {:<{}}  {:<{}}  {:<{}}  {}\n", row.name, name, row.source_type, source, row.target_type,
                        target, row.compared_as);
  }
  return text;
}

}  // namespace

std::string printable(std::string_view text) {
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

std::string result_text(const CheckResult& result) {
  std::string text = headline(result);
  if (result.error) return text + field("cause", result.error->message);

  text += drift_text(result);
  if (!result.lost_columns.empty()) text += field("lost columns", listed(result.lost_columns));
  if (result.lagging) text += field("lagging", "the copy did not catch up within max_lag");
  if (result.replication_lag) text += field("lag", fmt::format("{:.3f}s", seconds_of(*result.replication_lag)));
  if (result.rows_pending > 0) text += field("pending", counted(result.rows_pending, "row") + " without a verdict");
  if (result.rows_in_flight > 0)
    text += field("in flight", counted(result.rows_in_flight, "row") + ", too new to judge");
  text += field("checked", fmt::format("{} in {:.3f}s, {} value by value", counted(result.rows_checked, "row"),
                                       seconds_of(result.duration), fmt::group_digits(result.rows_compared)));
  if (result.verified_through) {
    text +=
        field("as of", fmt::format("{:%F %T} UTC", std::chrono::floor<std::chrono::seconds>(*result.verified_through)));
  }
  return text;
}

std::string plan_text(std::string_view comparison, const PlanSummary& plan) {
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
