#include "connectors/history/tracker.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "connectors/history/values.h"
#include "core/history_store.h"
#include "core/result_json.h"

namespace driftd::history {
namespace {

void update_keys(const Execute& execute, std::string_view column, const Param& value, const Params& ids) {
  execute_for_each(execute, fmt::format("UPDATE driftd_keys SET {} = $1 WHERE id IN ({{}})", column), {value}, ids);
}

}  // namespace

Tracker::Tracker(const Execute& execute, const Params& comparisons) : execute_(execute) {
  const Rows rows =
      execute("SELECT comparison, kind, id, peak_rows FROM driftd_incidents WHERE resolved_at IS NULL", {});
  for (const Row& row : rows) open_[{*row[0], *row[1]}] = {number_of(row[2]), number_of(row[3])};
  // So that a healthy comparison costs no statement of its own.
  const Rows named = execute_for_each(execute,
                                      "SELECT column1 FROM (VALUES ({})) AS named WHERE EXISTS (SELECT 1 FROM "
                                      "driftd_keys WHERE resolved_at IS NULL AND comparison = column1)",
                                      {}, comparisons, "), (");
  for (const Row& row : named) with_open_keys_.insert(*row[0]);
}

void Tracker::follow(const CheckResult& result, Instant now) {
  if (!result.drift_keys.empty()) with_open_keys_.insert(result.comparison);
  if (with_open_keys_.contains(result.comparison)) follow_keys(result, now);
  if (result.has_drift() || !is_lone_sample(result)) follow_incident(result, State::drift, result.has_drift(), now);
  follow_incident(result, State::lagging, result.lagging, now);
  follow_incident(result, State::error, result.error.has_value(), now);
}

void Tracker::follow_incident(const CheckResult& result, State kind, bool present, Instant now) {
  const std::pair key(result.comparison, std::string(name_of(kind)));
  const auto rows = static_cast<std::int64_t>(kind == State::drift ? result.drift.total() : 0);

  const auto found = open_.find(key);
  if (found == open_.end()) {
    if (!present) return;
    const Rows inserted = execute_(
        "INSERT INTO driftd_incidents (comparison, kind, opened_at, peak_rows, first_result) "
        "VALUES ($1, $2, $3, $4, $5) RETURNING id",
        {key.first, key.second, micros(now), rows, to_compact_json(result)});
    open_[key] = {number_of(inserted.at(0).at(0)), rows};
  } else if (!present && !result.error) {
    execute_("UPDATE driftd_incidents SET resolved_at = $1 WHERE id = $2", {micros(now), found->second.id});
    open_.erase(found);
  } else if (rows > found->second.peak_rows) {
    execute_("UPDATE driftd_incidents SET peak_rows = $1 WHERE id = $2", {rows, found->second.id});
    found->second.peak_rows = rows;
  }
}

void Tracker::follow_keys(const CheckResult& result, Instant now) {
  const bool lists_all_drift = !result.error && !keys_are_capped(result) && !is_lone_sample(result);
  if (!lists_all_drift && result.drift_keys.empty()) return;

  std::map<std::string, const DriftKey*> unstored;
  for (const DriftKey& drifted : result.drift_keys) unstored.emplace(json_key(drifted.key), &drifted);

  Params absent;
  std::map<DriftKind, Params> changed_kind;
  for (const Row& row :
       execute_("SELECT id, key_json, kind FROM driftd_keys WHERE resolved_at IS NULL AND comparison = $1",
                {result.comparison})) {
    const auto listed = unstored.extract(*row[1]);
    if (!listed) {
      absent.emplace_back(number_of(row[0]));
    } else if (name_of(listed.mapped()->kind) != *row[2]) {
      changed_kind[listed.mapped()->kind].emplace_back(number_of(row[0]));
    }
  }

  if (lists_all_drift) update_keys(execute_, "resolved_at", micros(now), absent);
  for (const auto& [kind, ids] : changed_kind) update_keys(execute_, "kind", std::string(name_of(kind)), ids);
  std::vector<Params> rows;
  rows.reserve(unstored.size());
  for (const auto& [key, drifted] : unstored) {
    rows.push_back({result.comparison, key, std::string(name_of(drifted->kind)), micros(drifted->first_seen)});
  }
  insert_rows(execute_, "driftd_keys (comparison, key_json, kind, first_seen)", std::move(rows));
}

}  // namespace driftd::history
