#include "daemon/cli/history_command.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "config/duration.h"
#include "config/text.h"
#include "connectors/history/open.h"
#include "core/result_json.h"
#include "daemon/report/text.h"
#include "daemon/status/findings.h"

namespace driftd {
namespace {

using Cells = std::vector<std::string>;

constexpr std::size_t kLargestLimit = 1000000;

HistoryQuery query_of(const HistoryArguments& arguments, Instant now) {
  if (arguments.limit == 0 || arguments.limit > kLargestLimit) {
    throw Error(ErrorKind::config, fmt::format("--limit must be from 1 to {}", kLargestLimit));
  }
  HistoryQuery query{.comparisons = arguments.only, .limit = arguments.limit};
  if (arguments.since.empty()) return query;
  const auto ago = parse_duration(arguments.since);
  query.since = ago ? now - *ago : parse_iso_time(arguments.since);
  if (query.since) return query;
  throw Error(ErrorKind::config, fmt::format("--since {}: expected a duration such as 2h, a date such as 2027-01-02, "
                                             "or a time such as 2027-01-02T03:04:05Z",
                                             config::in_quotes(arguments.since)));
}

// A comparison that was removed from the configuration can still be asked about.
void refuse_unknown_names(const Config& config, const std::vector<std::string>& names, HistoryStore& store) {
  std::vector<std::string_view> configured;
  configured.reserve(config.comparisons.size());
  for (const ComparisonConfig& comparison : config.comparisons) configured.emplace_back(comparison.spec.name);
  for (const std::string& name : names) {
    if (std::ranges::find(configured, name) != configured.end()) continue;
    if (!store.runs({.comparisons = {name}, .limit = 1}, {}).empty()) continue;
    throw Error(ErrorKind::config, fmt::format("--only: no comparison is named {}{}", config::in_quotes(name),
                                               config::did_you_mean(name, configured)));
  }
}

std::string incident_json(const Incident& incident) {
  return json_object({{"comparison", json_string(incident.comparison)},
                      {"kind", json_string(incident.kind)},
                      {"opened_at", json_time(incident.opened_at)},
                      {"resolved_at", json_time(incident.resolved_at)},
                      {"peak_rows", fmt::to_string(incident.peak_rows)},
                      {"detail", json_string(incident.detail)}});
}

std::string key_json(const DriftedKey& drifted) {
  return json_object({{"comparison", json_string(drifted.comparison)},
                      {"key", drifted.key_json},
                      {"kind", json_string(drifted.kind)},
                      {"first_seen", json_time(drifted.first_seen)},
                      {"resolved_at", json_time(drifted.resolved_at)}});
}

std::string time_text(std::optional<Instant> time) {
  return time ? fmt::format("{:%F %T}", std::chrono::floor<std::chrono::seconds>(*time)) : "still open";
}

Cells run_cells(const CheckResult& run) {
  return {time_text(run.started_at),
          run.comparison,
          std::string(name_of(run.state)),
          std::string(name_of(run.mode)),
          fmt::to_string(run.rows_checked),
          fmt::format("{:.3f}", seconds_of(run.duration)),
          findings_of(run)};
}

Cells incident_cells(const Incident& incident) {
  std::string detail = incident.peak_rows == 0 ? "" : "at most " + counted(incident.peak_rows, "row");
  if (!detail.empty() && !incident.detail.empty()) detail += ", ";
  return {time_text(incident.opened_at), time_text(incident.resolved_at), incident.comparison, incident.kind,
          detail + incident.detail};
}

Cells key_cells(const DriftedKey& drifted) {
  return {time_text(drifted.first_seen), time_text(drifted.resolved_at), drifted.comparison, drifted.kind,
          drifted.key_json};
}

std::string aligned(const std::vector<Cells>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Cells& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], printable(row[column]).size());
    }
  }
  std::string text;
  for (const Cells& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      text += fmt::format("  {:{}}", printable(row[column]), widths[column]);
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

template <typename Item>
std::string table(std::string_view title, Cells headings, const std::vector<Item>& items, Cells (*cells)(const Item&)) {
  if (items.empty()) return fmt::format("{}: none\n", title);
  std::vector<Cells> rows{std::move(headings)};
  std::ranges::transform(items, std::back_inserter(rows), cells);
  return fmt::format("{}, newest first\n{}", title, aligned(rows));
}

}  // namespace

void print_history(const Config& config, const HistoryArguments& arguments, const Clock& clock, std::ostream& out) {
  const HistoryQuery query = query_of(arguments, clock.now());
  const auto store = history_opener(config.history.value_or(HistoryConfig()).connection, HistoryAccess::read)({});
  refuse_unknown_names(config, arguments.only, *store);
  const auto runs = store->runs(query, {});
  const auto incidents = store->incidents(query, {});
  const auto keys = arguments.keys ? store->keys(query, {}) : std::vector<DriftedKey>();

  if (arguments.json) {
    JsonFields lists{{"runs", json_array_of(runs, to_summary_json)},
                     {"incidents", json_array_of(incidents, incident_json)}};
    if (arguments.keys) lists.emplace_back("keys", json_array_of(keys, key_json));
    out << json_object(lists) << '\n';
    return;
  }
  out << table("Runs", {"STARTED (UTC)", "COMPARISON", "STATE", "MODE", "ROWS", "SECONDS", "FINDINGS"}, runs, run_cells)
      << '\n'
      << table("Incidents", {"OPENED (UTC)", "RESOLVED", "COMPARISON", "KIND", "DETAIL"}, incidents, incident_cells);
  if (arguments.keys) {
    out << '\n'
        << table("Drifted keys", {"FIRST SEEN (UTC)", "RESOLVED", "COMPARISON", "KIND", "KEY"}, keys, key_cells);
  }
}

}  // namespace driftd
