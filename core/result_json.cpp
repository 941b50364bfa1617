#include "core/result_json.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include "core/checked.h"

namespace driftd {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kCompactCauses = 3;

std::string json_seconds(std::optional<Duration> duration) {
  return duration ? fmt::format("{:.6f}", seconds_of(*duration)) : "null";
}

std::string json_part(const KeyPart& part) {
  if (part.type == KeyPart::Type::null) return "null";
  return part.type == KeyPart::Type::integer ? part.text : json_string(part.text);
}

std::string json_text(const std::optional<std::string>& text) { return text ? json_string(*text) : "null"; }

std::string json_names(const std::vector<std::string>& names) { return json_array_of(names, json_string); }

std::string json_drift_key(const DriftKey& drifted, bool with_print) {
  JsonFields fields{{"key", json_key(drifted.key)},
                    {"kind", json_string(name_of(drifted.kind))},
                    {"first_seen", json_time(drifted.first_seen)}};
  if (!drifted.columns.empty()) fields.emplace_back("columns", json_names(drifted.columns));
  if (drifted.acknowledged) fields.emplace_back("acknowledged", "true");
  if (with_print) fields.emplace_back("print", json_string(drifted.print));
  return json_object(fields);
}

std::string json_by_column(const std::map<std::string, std::uint64_t>& counts) {
  JsonFields fields;
  for (const auto& [column, rows] : counts) fields.emplace_back(column, fmt::to_string(rows));
  return json_object(fields);
}

std::string json_cause(const Cause& cause, bool with_keys) {
  JsonFields fields{{"kind", json_string(name_of(cause.kind))},
                    {"column", cause.column.empty() ? "null" : json_string(cause.column)},
                    {"rows", fmt::to_string(cause.rows)},
                    {"detail", json_string(with_keys ? cause.full_detail() : cause.detail)}};
  if (with_keys) fields.emplace_back("example_keys", json_array_of(cause.example_keys, json_key));
  if (with_keys && !cause.range.empty()) fields.emplace_back("range", json_string(cause.range));
  return json_object(fields);
}

std::string json_key_map(const KeyMap& map) {
  if (map.stretches.empty()) return "null";
  return json_object({{"column", json_string(map.column)},
                      {"first", json_part(map.first)},
                      {"last", json_part(map.last)},
                      {"stretches", json_array_of(map.stretches, json_counts)}});
}

std::string json_row(const RowDiff& row) {
  const auto side = [](const auto& values) { return values ? json_array_of(*values, json_text) : "null"; };
  return json_object({{"key", json_key(row.key)},
                      {"kind", json_string(name_of(row.kind))},
                      {"source", side(row.source)},
                      {"target", side(row.target)},
                      {"changed", fmt::format("[{}]", fmt::join(row.changed, ","))}});
}

std::string json_schema_change(const SchemaChange& change) {
  return json_object({{"kind", json_string(name_of(change.kind))},
                      {"column", json_string(change.column)},
                      {"source", json_string(change.source)},
                      {"target", json_string(change.target)}});
}

std::string json_statistics_diff(const StatisticsDiff& diff, bool with_values) {
  const auto side = [&](const ColumnStatistics& all) {
    return json_statistics(with_values ? all : ColumnStatistics{all.rows, all.nulls, all.distinct});
  };
  return json_object({{"column", json_string(diff.column)},
                      {"source", side(diff.source)},
                      {"target", side(diff.target)},
                      {"divergence", json_number(diff.divergence)},
                      {"shifted", json_bool(diff.shifted)}});
}

std::string json_estimate(const std::optional<Estimate>& estimate) {
  if (!estimate) return "null";
  return json_object({{"sampled", fmt::to_string(estimate->sampled)},
                      {"drifted", fmt::to_string(estimate->drifted)},
                      {"confidence", fmt::to_string(estimate->confidence)},
                      {"low", json_number(estimate->low)},
                      {"high", json_number(estimate->high)}});
}

// Each form holds all that the one before it does.
enum class Reach : std::uint8_t { compact, summary, shown, stored };

JsonFields verdict_fields(const CheckResult& result) {
  JsonFields fields{
      {"comparison", json_string(result.comparison)},
      {"state", json_string(name_of(result.state))},
      {"in_sync", json_bool(result.state == State::in_sync)},
      {"mode", json_string(name_of(result.mode))},
      {"error", result.error ? json_string(result.error->message) : "null"},
      {"error_kind", result.error ? json_string(name_of(result.error->kind)) : "null"},
      {"drift_total", fmt::to_string(result.drift.total())},
      {"drift_by_kind", json_counts(result.drift)},
      {"lost_columns", json_array_of(result.lost_columns, json_string)},
      {"lost_table", json_bool(result.lost_table)},
      {"lagging", json_bool(result.lagging)},
      {"replication_lag_seconds", json_seconds(result.replication_lag)},
      {"started_at", json_time(was_checked(result) ? std::optional(result.started_at) : std::nullopt)},
      {"duration_seconds", json_seconds(result.duration)},
      {"cutoff", json_time(result.cutoff)},
      {"verified_through", json_time(result.verified_through)},
  };
  for (const auto& [name, member] : kResultCounts) fields.emplace_back(name, fmt::to_string(result.*member));
  return fields;
}

void add_keys_and_values(const CheckResult& result, Reach reach, JsonFields& fields) {
  const Explanation& explanation = result.explanation;
  const auto drift_key = [&](const DriftKey& drifted) { return json_drift_key(drifted, reach == Reach::stored); };
  fields.emplace_back("key_columns", json_names(explanation.key_columns));
  fields.emplace_back("key_map", json_key_map(explanation.key_map));
  fields.emplace_back("value_columns", json_names(explanation.columns));
  fields.emplace_back("row_diffs", json_array_of(explanation.rows, json_row));
  fields.emplace_back("drift_keys_capped", json_bool(keys_are_capped(result)));
  fields.emplace_back("drift_keys", json_array_of(result.drift_keys, drift_key));
}

JsonFields fields_of(const CheckResult& result, Reach reach) {
  const bool shown = reach >= Reach::shown;
  auto causes = result.explanation.causes;
  auto checks = result.checks;
  if (reach == Reach::compact) {
    causes.resize(std::min(causes.size(), kCompactCauses));
    std::erase_if(checks, [](const RuleOutcome& outcome) { return outcome.passed; });
  }
  JsonFields fields = verdict_fields(result);
  fields.emplace_back("drift_tolerated", fmt::to_string(result.drift_tolerated));
  fields.emplace_back("drift_by_column", json_by_column(result.explanation.drift_by_column));
  fields.emplace_back("causes", json_array_of(causes, [&](const Cause& cause) { return json_cause(cause, shown); }));
  fields.emplace_back("checks", json_array_of(checks, json_outcome));
  fields.emplace_back("estimate", json_estimate(result.estimate));
  if (reach >= Reach::summary) {
    const auto diff = [&](const StatisticsDiff& column) { return json_statistics_diff(column, shown); };
    fields.emplace_back("gate_notes", json_names(result.gate_notes));
    fields.emplace_back("schema_changes", json_array_of(result.schema_changes, json_schema_change));
    fields.emplace_back("statistics", json_array_of(result.statistics, diff));
  }
  if (shown) add_keys_and_values(result, reach, fields);
  return fields;
}

}  // namespace

std::string json_string(std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, is_plain)) return fmt::format("\"{}\"", text);
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string json_bool(bool value) { return value ? "true" : "false"; }

std::string json_time(std::optional<Instant> time) { return time ? fmt::format("\"{}\"", iso_time(*time)) : "null"; }

std::string json_array(const std::vector<std::string>& values) { return fmt::format("[{}]", fmt::join(values, ",")); }

std::string json_object(const JsonFields& fields) {
  std::string text = "{";
  for (const auto& [name, value] : fields) {
    if (text.size() > 1) text += ',';
    text.append(json_string(name)).append(":").append(value);
  }
  text += '}';
  return text;
}

std::string json_key(const std::vector<KeyPart>& key) { return json_array_of(key, json_part); }

std::string json_counts(const DriftCounts& drift) {
  JsonFields fields;
  for (const DriftKind kind : kDriftKinds) fields.emplace_back(name_of(kind), fmt::to_string(drift[kind]));
  return json_object(fields);
}

std::string json_number(std::optional<double> number) {
  return number && std::isfinite(*number) ? fmt::to_string(*number) : "null";
}

std::string json_statistics(const ColumnStatistics& statistics) {
  return json_object({{"rows", fmt::to_string(statistics.rows)},
                      {"nulls", fmt::to_string(statistics.nulls)},
                      {"distinct", statistics.distinct ? fmt::to_string(*statistics.distinct) : "null"},
                      {"min", json_text(statistics.min)},
                      {"max", json_text(statistics.max)},
                      {"mean", json_number(statistics.mean)}});
}

std::string json_outcome(const RuleOutcome& outcome) {
  return json_object({{"name", json_string(outcome.name)},
                      {"side", json_string(outcome.side)},
                      {"passed", json_bool(outcome.passed)},
                      {"rows", fmt::to_string(outcome.rows)},
                      {"detail", json_string(outcome.detail)}});
}

std::string iso_time(Instant time) { return fmt::format("{:%FT%T}+00:00", time); }

std::optional<Instant> parse_iso_time(std::string_view text) {
  for (const char* format : {"%FT%T%Ez", "%FT%TZ", "%F"}) {
    std::istringstream stream{std::string(text)};
    Instant time;
    if (std::chrono::from_stream(stream, format, time) && stream.peek() == EOF) return time;
  }
  return std::nullopt;
}

JsonFields summary_fields(const CheckResult& result) { return fields_of(result, Reach::summary); }

JsonFields result_fields(const CheckResult& result) { return fields_of(result, Reach::shown); }

std::string to_stored_json(const CheckResult& result) { return json_object(fields_of(result, Reach::stored)); }

std::string to_json(const CheckResult& result) { return json_object(result_fields(result)); }

std::string to_summary_json(const CheckResult& result) { return json_object(summary_fields(result)); }

std::string to_compact_json(const CheckResult& result) {
  JsonFields fields = fields_of(result, Reach::compact);
  std::erase_if(fields, [&](const auto& field) {
    const auto& [name, value] = field;
    return name == "in_sync" || name == "drift_total" || (name == "drift_by_kind" && result.drift.total() == 0) ||
           value == "null" || value == "false" || value == "0" || value == "[]" || value == "{}";
  });
  return json_object(fields);
}

}  // namespace driftd
