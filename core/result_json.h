#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/clock.h"
#include "core/result.h"

namespace driftd {

// Names and their values. Each value is JSON text already.
using JsonFields = std::vector<std::pair<std::string_view, std::string>>;

// The plain counts of a result, by their names in JSON.
inline constexpr std::array<std::pair<std::string_view, std::uint64_t CheckResult::*>, 6> kResultCounts{{
    {"rows_checked", &CheckResult::rows_checked},
    {"rows_compared", &CheckResult::rows_compared},
    {"rows_in_flight", &CheckResult::rows_in_flight},
    {"rows_pending", &CheckResult::rows_pending},
    {"segments_scanned", &CheckResult::segments_scanned},
    {"candidates_before_recheck", &CheckResult::candidates_before_recheck},
}};

// Invalid UTF-8 becomes U+FFFD.
[[nodiscard]] std::string json_string(std::string_view text);
[[nodiscard]] std::string json_bool(bool value);
[[nodiscard]] std::string json_time(std::optional<Instant> time);
[[nodiscard]] std::string json_array(const std::vector<std::string>& values);
[[nodiscard]] std::string json_object(const JsonFields& fields);
[[nodiscard]] std::string json_key(const std::vector<KeyPart>& key);
[[nodiscard]] std::string json_counts(const DriftCounts& drift);
// Null unless it is finite.
[[nodiscard]] std::string json_number(std::optional<double> number);
[[nodiscard]] std::string json_statistics(const ColumnStatistics& statistics);
[[nodiscard]] std::string json_outcome(const RuleOutcome& outcome);

template <typename Item, typename Encode>
[[nodiscard]] std::string json_array_of(const std::vector<Item>& items, Encode encode) {
  std::vector<std::string> values;
  values.reserve(items.size());
  for (const Item& item : items) values.push_back(encode(item));
  return json_array(values);
}

// As in 2027-01-02T04:05:06.000007+00:00.
[[nodiscard]] std::string iso_time(Instant time);
// Reads a date, or a date and time with `Z` or an offset. Nothing when the text is neither.
[[nodiscard]] std::optional<Instant> parse_iso_time(std::string_view text);

// Every field but those that hold keys or row values.
[[nodiscard]] JsonFields summary_fields(const CheckResult& result);
[[nodiscard]] JsonFields result_fields(const CheckResult& result);

// The one JSON form of a result, on one line.
[[nodiscard]] std::string to_json(const CheckResult& result);
// The same with DriftKey::print, for the history alone.
[[nodiscard]] std::string to_stored_json(const CheckResult& result);
// The same without keys and row values.
[[nodiscard]] std::string to_summary_json(const CheckResult& result);
// What the history keeps of each run: the summary without derived fields, defaults, schema changes, statistics and
// gate notes, and with only the failed checks and the three largest causes.
[[nodiscard]] std::string to_compact_json(const CheckResult& result);
// Reads any of the four. Throws Error when the text is not a result.
[[nodiscard]] CheckResult result_from_json(std::string_view text);

// Whether there is drift beyond the listed keys.
[[nodiscard]] inline bool keys_are_capped(const CheckResult& result) {
  return result.drift_keys.size() < result.drift.total();
}

[[nodiscard]] inline Instant finished_at(const CheckResult& result) { return result.started_at + result.duration; }

}  // namespace driftd
