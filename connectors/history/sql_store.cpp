#include "connectors/history/sql_store.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "connectors/history/schema.h"
#include "connectors/history/tracker.h"
#include "connectors/history/values.h"
#include "core/result_json.h"

namespace driftd::history {
namespace {

constexpr std::size_t kPrunedAtOnce = 5000;
// A short retention must not cost a rarely checked comparison its state.
constexpr Duration kAbandonedAfter = std::chrono::days(35);

// Notes how far the writer has got, and returns how far it had got before.
std::int64_t advance_writer(const Execute& execute, const HistoryBatch& batch) {
  if (batch.findings.empty()) return 0;
  const Rows known = execute("SELECT last_sequence FROM driftd_writers WHERE writer = $1", {batch.writer});
  const std::int64_t stored = known.empty() ? 0 : number_of(known[0][0]);
  insert_rows(execute, "driftd_writers (writer, last_sequence, updated_at)",
              {{batch.writer, std::max(stored, batch.findings.back().sequence), micros(batch.written_at)}},
              "ON CONFLICT (writer) DO UPDATE SET last_sequence = excluded.last_sequence, "
              "updated_at = excluded.updated_at");
  return stored;
}

void write_findings(const Execute& execute, const HistoryBatch& batch) {
  const std::int64_t stored = advance_writer(execute, batch);
  Tracker tracker(execute);
  std::map<std::string_view, const CheckResult*> latest;
  std::vector<Params> runs;
  for (const Finding& finding : batch.findings) {
    if (finding.sequence <= stored) continue;
    const CheckResult& result = *finding.result;
    if (finding.is_run) runs.push_back({result.comparison, micros(result.started_at), to_compact_json(result)});
    tracker.follow(result);
    latest[result.comparison] = &result;
  }
  insert_rows(execute, "driftd_runs (comparison, started_at, result)", std::move(runs));

  // A writer may have dropped a finding, or its keys, to save memory. The latest state has all of it.
  for (const auto& [comparison, change] : batch.states) {
    if (change.result && latest[comparison] != change.result.get()) tracker.follow(*change.result);
  }
}

// NULL leaves a column as it is, so a pause that was lifted is stored as zero.
void write_states(const Execute& execute, const HistoryBatch& batch) {
  std::vector<Params> rows;
  rows.reserve(batch.states.size());
  for (const auto& [comparison, change] : batch.states) {
    rows.push_back({comparison, change.result ? Param(change.fingerprint) : Param(),
                    change.result ? Param(to_json(*change.result)) : Param(),
                    change.ledger ? Param(*change.ledger) : Param(),
                    change.paused_until ? Param(micros(change.paused_until->value_or(Instant()))) : Param(),
                    micros(batch.written_at)});
  }
  insert_rows(execute, "driftd_states (comparison, fingerprint, result, ledger, paused_until, updated_at)",
              std::move(rows),
              "ON CONFLICT (comparison) DO UPDATE SET "
              "fingerprint = coalesce(excluded.fingerprint, driftd_states.fingerprint), "
              "result = coalesce(excluded.result, driftd_states.result), "
              "ledger = coalesce(excluded.ledger, driftd_states.ledger), "
              "paused_until = coalesce(excluded.paused_until, driftd_states.paused_until), "
              "updated_at = excluded.updated_at");
}

// What is still open for a comparison that nobody checks any more ends when it was last seen.
void forget_abandoned(const Execute& execute, Instant cutoff) {
  const Params abandoned{micros(cutoff - kAbandonedAfter)};
  for (const char* table : {"driftd_incidents", "driftd_keys"}) {
    execute(fmt::format("UPDATE {} SET resolved_at = $1 WHERE resolved_at IS NULL "
                        "AND comparison IN (SELECT comparison FROM driftd_states WHERE updated_at < $1)",
                        table),
            abandoned);
  }
  execute("DELETE FROM driftd_states WHERE updated_at < $1", abandoned);
  execute("DELETE FROM driftd_writers WHERE updated_at < $1", abandoned);
}

bool delete_some(const Execute& execute, const char* table, const char* time, Instant cutoff) {
  const std::string sql =
      fmt::format("DELETE FROM {0} WHERE id IN (SELECT id FROM {0} WHERE {1} < $1 ORDER BY {1} LIMIT {2}) RETURNING 1",
                  table, time, kPrunedAtOnce);
  return execute(sql, {micros(cutoff)}).size() == kPrunedAtOnce;
}

SavedState read_state(Row& row) {
  SavedState state{.comparison = *row[0], .fingerprint = row[1].value_or(""), .ledger = std::move(row[3]).value_or("")};
  if (const auto until = time_of(row[4]); until != Instant()) state.paused_until = until;
  try {
    if (row[2]) state.result = result_from_json(*row[2]);
  } catch (const Error&) {
    state.result.reset();  // The next run replaces it. Failing here would block every later write.
  }
  return state;
}

CheckResult read_run(Row& row) { return result_from_json(*row[0]); }

Incident read_incident(Row& row) {
  Incident incident{*row[0], *row[1], *time_of(row[2]), time_of(row[3]), static_cast<std::uint64_t>(number_of(row[4]))};
  const CheckResult first = result_from_json(*row[5]);
  if (incident.kind == name_of(State::error) && first.error) incident.detail = first.error->message;
  if (incident.kind == name_of(State::drift) && !first.lost_columns.empty()) {
    incident.detail = fmt::format("lost columns: {}", fmt::join(first.lost_columns, ", "));
  }
  return incident;
}

DriftedKey read_key(Row& row) { return {*row[0], *row[1], *row[2], *time_of(row[3]), time_of(row[4])}; }

struct Listing {
  std::string_view select;
  std::string_view began;
  std::string_view ended;  // NULL while it lasts.
};

std::string select_newest(const Listing& listing, const HistoryQuery& query, Params& params) {
  std::string sql = fmt::format("{} WHERE true", listing.select);
  if (!query.comparisons.empty()) {
    sql += fmt::format(" AND comparison IN ({})",
                       bind_list(params, Params(query.comparisons.begin(), query.comparisons.end())));
  }
  if (query.since) {
    sql += fmt::format(" AND ({0} IS NULL OR {0} >= {1})", listing.ended, bind_list(params, {micros(*query.since)}));
  }
  if (query.before) sql += fmt::format(" AND {} < {}", listing.began, bind_list(params, {micros(*query.before)}));
  return sql + fmt::format(" ORDER BY {} DESC, id DESC LIMIT {}", listing.began, query.limit);
}

class SqlStore final : public HistoryStore {
 public:
  explicit SqlStore(std::unique_ptr<Database> database) : database_(std::move(database)) {}

  void write(const HistoryBatch& batch, const std::stop_token& stop) override {
    change(stop, [&](const Execute& execute) {
      write_findings(execute, batch);
      write_states(execute, batch);
    });
  }

  bool prune(Instant cutoff, const std::stop_token& stop) override {
    bool more = false;
    change(stop, [&](const Execute& execute) {
      forget_abandoned(execute, cutoff);
      more |= delete_some(execute, "driftd_runs", "started_at", cutoff);
      more |= delete_some(execute, "driftd_incidents", "resolved_at", cutoff);
      more |= delete_some(execute, "driftd_keys", "resolved_at", cutoff);
    });
    return more;
  }

  std::vector<SavedState> states(const std::stop_token& stop) override {
    return read("SELECT comparison, fingerprint, result, ledger, paused_until FROM driftd_states", {}, read_state,
                stop);
  }

  std::vector<CheckResult> runs(const HistoryQuery& query, const std::stop_token& stop) override {
    return list({"SELECT result FROM driftd_runs", "started_at", "started_at"}, query, read_run, stop);
  }

  std::vector<Incident> incidents(const HistoryQuery& query, const std::stop_token& stop) override {
    return list({"SELECT comparison, kind, opened_at, resolved_at, peak_rows, first_result FROM driftd_incidents",
                 "opened_at", "resolved_at"},
                query, read_incident, stop);
  }

  std::vector<DriftedKey> keys(const HistoryQuery& query, const std::stop_token& stop) override {
    return list(
        {"SELECT comparison, key_json, kind, first_seen, resolved_at FROM driftd_keys", "first_seen", "resolved_at"},
        query, read_key, stop);
  }

 private:
  // Looks at the version each time, because another daemon may have upgraded a shared store.
  void change(const std::stop_token& stop, const std::function<void(const Execute&)>& work) {
    database_->transact(HistoryAccess::write, stop, [&](const Execute& execute) {
      migrate(execute, database_->dialect());
      work(execute);
    });
  }

  template <typename Item>
  std::vector<Item> read(const std::string& sql, const Params& params, Item (*decode)(Row&),
                         const std::stop_token& stop) {
    Rows rows;
    database_->transact(HistoryAccess::read, stop, [&](const Execute& execute) { rows = execute(sql, params); });
    std::vector<Item> items;
    items.reserve(rows.size());
    for (Row& row : rows) items.push_back(decode(row));
    return items;
  }

  template <typename Item>
  std::vector<Item> list(const Listing& listing, const HistoryQuery& query, Item (*decode)(Row&),
                         const std::stop_token& stop) {
    Params params;
    const std::string sql = select_newest(listing, query, params);
    return read(sql, params, decode, stop);
  }

  std::unique_ptr<Database> database_;
};

}  // namespace

std::unique_ptr<HistoryStore> open_sql_store(std::unique_ptr<Database> database, HistoryAccess access,
                                             const std::stop_token& stop) {
  const Dialect dialect = database->dialect();
  std::int64_t version = 0;
  database->transact(HistoryAccess::read, stop,
                     [&](const Execute& execute) { version = stored_version(execute, dialect); });
  if (access == HistoryAccess::write) database->prepare_for_writing(stop);
  if (version < current_version()) {
    if (access == HistoryAccess::read) {
      throw Error(ErrorKind::schema, version == 0 ? "there is no history yet: nothing was recorded in this store"
                                                  : "the history has an older format: `driftd serve` upgrades it");
    }
    database->transact(access, stop, [&](const Execute& execute) { migrate(execute, dialect); });
  }
  return std::make_unique<SqlStore>(std::move(database));
}

}  // namespace driftd::history
