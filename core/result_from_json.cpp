// The history keeps results as JSON, so this must read what every released version wrote.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/result_json.h"

namespace driftd {
namespace {

using Json = nlohmann::json;

// Relies on the enumerators counting up from zero to `last`.
template <typename Enum>
Enum read_enum(const Json& name, Enum last) {
  const auto& text = name.get_ref<const std::string&>();
  for (int index = 0; index <= static_cast<int>(last); ++index) {
    if (name_of(static_cast<Enum>(index)) == text) return static_cast<Enum>(index);
  }
  throw Error(ErrorKind::internal, fmt::format("not a stored result: unknown name \"{}\"", text));
}

Instant read_time(const Json& text) {
  if (const auto time = parse_iso_time(text.get_ref<const std::string&>())) return *time;
  throw Error(ErrorKind::internal, "not a stored result: a time is malformed");
}

Duration read_seconds(const Json& seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds.get<double>()));
}

KeyPart read_part(const Json& part) {
  if (part.is_null()) return {};
  if (part.is_number_integer()) return {KeyPart::Type::integer, part.dump()};
  return {KeyPart::Type::text, part.get<std::string>()};
}

// Nothing when it is absent or null.
const Json* find_field(const Json& object, std::string_view name) {
  const auto found = object.find(name);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

template <typename T>
std::optional<T> read_optional(const Json& object, std::string_view name) {
  const Json* field = find_field(object, name);
  return field != nullptr ? std::optional(field->get<T>()) : std::nullopt;
}

template <typename Item>
std::vector<Item> read_items(const Json& array, Item (*read)(const Json&)) {
  std::vector<Item> items;
  items.reserve(array.size());
  for (const Json& item : array) items.push_back(read(item));
  return items;
}

template <typename Item>
std::vector<Item> read_list(const Json& object, std::string_view name, Item (*read)(const Json&)) {
  const Json* field = find_field(object, name);
  return field != nullptr ? read_items(*field, read) : std::vector<Item>();
}

std::string read_text(const Json& text) { return text.get<std::string>(); }

std::vector<KeyPart> read_key(const Json& parts) { return read_items(parts, read_part); }

DriftCounts read_counts(const Json& json) {
  DriftCounts counts;
  for (const DriftKind kind : kDriftKinds) counts[kind] = json.value(name_of(kind), std::uint64_t{0});
  return counts;
}

DriftKey read_drift_key(const Json& json) {
  return {.key = read_key(json.at("key")),
          .kind = read_enum(json.at("kind"), kDriftKinds.back()),
          .first_seen = read_time(json.at("first_seen")),
          .columns = read_list(json, "columns", read_text),
          .print = json.value("print", ""),
          .acknowledged = json.value("acknowledged", false)};
}

Cause read_cause(const Json& json) {
  Cause cause{.kind = read_enum(json.at("kind"), Cause::Kind::other),
              .column = read_optional<std::string>(json, "column").value_or(""),
              .rows = json.at("rows").get<std::uint64_t>(),
              .example_keys = read_list(json, "example_keys", read_key),
              .range = json.value("range", "")};
  const std::string full = read_text(json.at("detail"));
  cause.detail = full.substr(0, full.size() - cause.full_detail().size());
  return cause;
}

std::optional<std::string> read_value(const Json& value) {
  return value.is_null() ? std::nullopt : std::optional(read_text(value));
}

RowDiff read_row(const Json& json) {
  RowDiff row{.key = read_key(json.at("key")),
              .kind = read_enum(json.at("kind"), kDriftKinds.back()),
              .changed = json.at("changed").get<std::vector<std::size_t>>()};
  if (const Json* values = find_field(json, "source")) row.source = read_items(*values, read_value);
  if (const Json* values = find_field(json, "target")) row.target = read_items(*values, read_value);
  return row;
}

Explanation read_explanation(const Json& json) {
  Explanation explanation{.key_columns = read_list(json, "key_columns", read_text),
                          .causes = read_list(json, "causes", read_cause),
                          .columns = read_list(json, "value_columns", read_text),
                          .rows = read_list(json, "row_diffs", read_row)};
  if (const Json* counts = find_field(json, "drift_by_column")) counts->get_to(explanation.drift_by_column);
  if (const Json* map = find_field(json, "key_map")) {
    explanation.key_map = {read_text(map->at("column")), read_part(map->at("first")), read_part(map->at("last")),
                           read_list(*map, "stretches", read_counts)};
  }
  return explanation;
}

SchemaChange read_schema_change(const Json& json) {
  return {read_enum(json.at("kind"), SchemaChange::Kind::nullability), read_text(json.at("column")),
          read_text(json.at("source")), read_text(json.at("target"))};
}

ColumnStatistics read_statistics(const Json& json) {
  return {json.at("rows").get<std::uint64_t>(),           json.at("nulls").get<std::uint64_t>(),
          read_optional<std::uint64_t>(json, "distinct"), read_optional<std::string>(json, "min"),
          read_optional<std::string>(json, "max"),        read_optional<double>(json, "mean")};
}

StatisticsDiff read_statistics_diff(const Json& json) {
  return {read_text(json.at("column")), read_statistics(json.at("source")), read_statistics(json.at("target")),
          read_optional<double>(json, "divergence"), json.at("shifted").get<bool>()};
}

RuleOutcome read_outcome(const Json& json) {
  return {read_text(json.at("name")), read_text(json.at("side")), json.at("passed").get<bool>(),
          json.at("rows").get<std::uint64_t>(), read_text(json.at("detail"))};
}

Estimate read_estimate(const Json& json) {
  return {json.at("sampled").get<std::uint64_t>(), json.at("drifted").get<std::uint64_t>(),
          json.at("confidence").get<int>(), json.at("low").get<double>(), json.at("high").get<double>()};
}

CheckResult read_result(const Json& json) {
  const auto field = [&](std::string_view name) { return find_field(json, name); };
  CheckResult result{.comparison = json.at("comparison").get<std::string>(),
                     .state = read_enum(json.at("state"), kStates.back()),
                     .mode = read_enum(json.at("mode"), Mode::sample),
                     .duration = read_seconds(json.at("duration_seconds"))};
  if (const Json* message = field("error")) {
    result.error = Failure{read_enum(json.at("error_kind"), ErrorKind::internal), message->get<std::string>()};
  }
  if (const Json* counts = field("drift_by_kind")) result.drift = read_counts(*counts);
  result.drift_keys = read_list(json, "drift_keys", read_drift_key);
  result.drift_tolerated = json.value("drift_tolerated", std::uint64_t{0});
  result.gate_notes = read_list(json, "gate_notes", read_text);
  result.explanation = read_explanation(json);
  result.schema_changes = read_list(json, "schema_changes", read_schema_change);
  result.statistics = read_list(json, "statistics", read_statistics_diff);
  result.checks = read_list(json, "checks", read_outcome);
  if (const Json* estimate = field("estimate")) result.estimate = read_estimate(*estimate);
  for (const auto& [name, member] : kResultCounts) result.*member = json.value(name, std::uint64_t{0});
  result.lost_columns = json.value("lost_columns", std::vector<std::string>{});
  result.lost_table = json.value("lost_table", false);
  result.lagging = json.value("lagging", false);
  if (const Json* time = field("started_at")) result.started_at = read_time(*time);
  if (const Json* time = field("cutoff")) result.cutoff = read_time(*time);
  if (const Json* time = field("verified_through")) result.verified_through = read_time(*time);
  if (const Json* lag = field("replication_lag_seconds")) result.replication_lag = read_seconds(*lag);
  return result;
}

}  // namespace

CheckResult result_from_json(std::string_view text) {
  try {
    return read_result(Json::parse(text));
  } catch (const Json::exception& failure) {
    throw Error(ErrorKind::internal, fmt::format("not a stored result: JSON error {}", failure.id));
  }
}

}  // namespace driftd
