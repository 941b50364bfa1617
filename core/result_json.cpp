#include "core/result_json.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

namespace driftd {
namespace {

using Json = nlohmann::json;

constexpr std::array<std::pair<std::string_view, std::uint64_t CheckResult::*>, 6> kCounts{{
    {"rows_checked", &CheckResult::rows_checked},
    {"rows_compared", &CheckResult::rows_compared},
    {"rows_in_flight", &CheckResult::rows_in_flight},
    {"rows_pending", &CheckResult::rows_pending},
    {"segments_scanned", &CheckResult::segments_scanned},
    {"candidates_before_recheck", &CheckResult::candidates_before_recheck},
}};

std::string json_seconds(std::optional<Duration> duration) {
  return duration ? fmt::format("{:.6f}", seconds_of(*duration)) : "null";
}

std::string json_part(const KeyPart& part) {
  if (part.type == KeyPart::Type::null) return "null";
  return part.type == KeyPart::Type::integer ? part.text : json_string(part.text);
}

std::string json_counts(const DriftCounts& drift) {
  JsonFields fields;
  for (const DriftKind kind : kDriftKinds) fields.emplace_back(name_of(kind), fmt::to_string(drift[kind]));
  return json_object(fields);
}

std::string json_drift_key(const DriftKey& drifted) {
  return json_object({{"key", json_key(drifted.key)},
                      {"kind", json_string(name_of(drifted.kind))},
                      {"first_seen", json_time(drifted.first_seen)}});
}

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

DriftKey read_drift_key(const Json& json) {
  DriftKey drifted{.kind = read_enum(json.at("kind"), kDriftKinds.back()),
                   .first_seen = read_time(json.at("first_seen"))};
  for (const Json& part : json.at("key")) drifted.key.push_back(read_part(part));
  return drifted;
}

CheckResult read_result(const Json& json) {
  const auto field = [&](std::string_view name) -> const Json* {
    const auto found = json.find(name);
    return found == json.end() || found->is_null() ? nullptr : &*found;
  };

  CheckResult result{.comparison = json.at("comparison").get<std::string>(),
                     .state = read_enum(json.at("state"), kStates.back()),
                     .mode = read_enum(json.at("mode"), Mode::sample),
                     .duration = read_seconds(json.at("duration_seconds"))};
  if (const Json* message = field("error")) {
    result.error = Failure{read_enum(json.at("error_kind"), ErrorKind::internal), message->get<std::string>()};
  }
  if (const Json* counts = field("drift_by_kind")) {
    for (const DriftKind kind : kDriftKinds) result.drift[kind] = counts->value(name_of(kind), std::uint64_t{0});
  }
  if (const Json* keys = field("drift_keys")) {
    for (const Json& drifted : *keys) result.drift_keys.push_back(read_drift_key(drifted));
  }
  for (const auto& [name, member] : kCounts) result.*member = json.value(name, std::uint64_t{0});
  result.lost_columns = json.value("lost_columns", std::vector<std::string>{});
  result.lagging = json.value("lagging", false);
  if (const Json* time = field("started_at")) result.started_at = read_time(*time);
  if (const Json* time = field("cutoff")) result.cutoff = read_time(*time);
  if (const Json* time = field("verified_through")) result.verified_through = read_time(*time);
  if (const Json* lag = field("replication_lag_seconds")) result.replication_lag = read_seconds(*lag);
  return result;
}

}  // namespace

std::string json_string(std::string_view text) {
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

std::string iso_time(Instant time) { return fmt::format("{:%FT%T}+00:00", time); }

std::optional<Instant> parse_iso_time(std::string_view text) {
  for (const char* format : {"%FT%T%Ez", "%FT%TZ", "%F"}) {
    std::istringstream stream{std::string(text)};
    Instant time;
    if (std::chrono::from_stream(stream, format, time) && stream.peek() == EOF) return time;
  }
  return std::nullopt;
}

JsonFields summary_fields(const CheckResult& result) {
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
      {"lagging", json_bool(result.lagging)},
      {"replication_lag_seconds", json_seconds(result.replication_lag)},
      {"started_at", json_time(result.state == State::unknown ? std::nullopt : std::optional(result.started_at))},
      {"duration_seconds", json_seconds(result.duration)},
      {"cutoff", json_time(result.cutoff)},
      {"verified_through", json_time(result.verified_through)},
  };
  for (const auto& [name, member] : kCounts) fields.emplace_back(name, fmt::to_string(result.*member));
  return fields;
}

JsonFields result_fields(const CheckResult& result) {
  JsonFields fields = summary_fields(result);
  fields.emplace_back("drift_keys_capped", json_bool(keys_are_capped(result)));
  fields.emplace_back("drift_keys", json_array_of(result.drift_keys, json_drift_key));
  return fields;
}

std::string to_json(const CheckResult& result) { return json_object(result_fields(result)); }

std::string to_summary_json(const CheckResult& result) { return json_object(summary_fields(result)); }

std::string to_compact_json(const CheckResult& result) {
  JsonFields fields = summary_fields(result);
  std::erase_if(fields, [&](const auto& field) {
    const auto& [name, value] = field;
    return name == "in_sync" || name == "drift_total" || (name == "drift_by_kind" && result.drift.total() == 0) ||
           value == "null" || value == "false" || value == "0" || value == "[]";
  });
  return json_object(fields);
}

CheckResult result_from_json(std::string_view text) {
  try {
    return read_result(Json::parse(text));
  } catch (const Json::exception& failure) {
    throw Error(ErrorKind::internal, fmt::format("not a stored result: JSON error {}", failure.id));
  }
}

}  // namespace driftd
