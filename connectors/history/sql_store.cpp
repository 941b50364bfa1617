#include "connectors/history/sql_store.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "connectors/history/batch.h"
#include "connectors/history/leases.h"
#include "connectors/history/schema.h"
#include "connectors/history/states.h"
#include "connectors/history/values.h"
#include "core/result_json.h"

namespace driftd::history {
namespace {

constexpr std::size_t kPrunedAtOnce = 5000;
// A short retention must not cost a rarely checked comparison its state.
constexpr Duration kAbandonedAfter = std::chrono::days(35);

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

CheckResult read_run(Row& row) { return result_from_json(*row[0]); }

DefinedRun read_defined_run(Row& row) { return {read_run(row), row[1].value_or("")}; }

std::string drift_beyond_rows(const CheckResult& result) {
  std::vector<std::string> parts;
  if (!result.lost_columns.empty())
    parts.push_back(fmt::format("lost columns: {}", fmt::join(result.lost_columns, ", ")));
  for (const RuleOutcome& outcome : result.checks) {
    if (!outcome.passed) parts.push_back("failed check: " + outcome.name);
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

Incident read_incident(Row& row) {
  Incident incident{*row[0], *row[1], *time_of(row[2]), time_of(row[3]), static_cast<std::uint64_t>(number_of(row[4]))};
  const CheckResult first = result_from_json(*row[5]);
  if (incident.kind == name_of(State::error) && first.error) incident.detail = first.error->message;
  if (incident.kind == name_of(State::drift)) incident.detail = drift_beyond_rows(first);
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
  SqlStore(std::unique_ptr<Database> database, bool is_format_1)
      : database_(std::move(database)), is_format_1_(is_format_1) {}

  std::size_t write(const HistoryBatch& batch, const std::stop_token& stop) override {
    std::size_t refused = 0;
    change(stop, [&](const Execute& execute) { refused = write_batch(execute, database_->dialect(), batch); });
    return refused;
  }

  bool prune(Instant cutoff, const std::stop_token& stop) override {
    bool more = false;
    change(stop, [&](const Execute& execute) {
      forget_abandoned(execute, cutoff);
      more |= delete_some(execute, "driftd_runs", "started_at", cutoff);
      more |= delete_some(execute, "driftd_incidents", "resolved_at", cutoff);
      more |= delete_some(execute, "driftd_keys", "resolved_at", cutoff);
      more |= delete_some(execute, "driftd_acks", "expires_at", cutoff);
    });
    return more;
  }

  void change_acks(const std::string& comparison, const std::vector<Ack>& added,
                   const std::vector<std::string>& revoked, const std::stop_token& stop) override {
    change(stop, [&](const Execute& execute) { write_acks(execute, comparison, added, revoked); });
  }

  // The news may be long, so it is read after the lock is given up.
  News inquire(const Inquiry& asked, const std::stop_token& stop) override {
    Inquiry inquiry = asked;
    if (inquiry.roster) {
      change(stop, [&](const Execute& execute) {
        if (renew_leases(execute, inquiry)) inquiry.known = 0;
      });
    }
    return read(stop, [&](const Execute& execute) { return read_news(execute, inquiry); });
  }

  std::vector<Ack> acks(const std::stop_token& stop) override {
    if (is_format_1_) return {};
    return read(stop, [](const Execute& execute) { return read_acks(execute); });
  }

  std::vector<SavedState> states(const std::stop_token& stop) override { return read(stop, &read_states); }

  std::vector<CheckResult> runs(const HistoryQuery& query, const std::stop_token& stop) override {
    return list({"SELECT result FROM driftd_runs", "started_at", "started_at"}, query, read_run, stop);
  }

  std::vector<DefinedRun> defined_runs(const HistoryQuery& query, const std::stop_token& stop) override {
    const auto* select =
        is_format_1_ ? "SELECT result, NULL FROM driftd_runs" : "SELECT result, definition FROM driftd_runs";
    return list({select, "started_at", "started_at"}, query, read_defined_run, stop);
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

  template <typename Work>
  std::invoke_result_t<Work, const Execute&> read(const std::stop_token& stop, Work work) {
    std::invoke_result_t<Work, const Execute&> found;
    database_->transact(HistoryAccess::read, stop, [&](const Execute& execute) { found = work(execute); });
    return found;
  }

  template <typename Item>
  std::vector<Item> list(const Listing& listing, const HistoryQuery& query, Item (*decode)(Row&),
                         const std::stop_token& stop) {
    Params params;
    const std::string sql = select_newest(listing, query, params);
    Rows rows = read(stop, [&](const Execute& execute) { return execute(sql, params); });
    std::vector<Item> items;
    items.reserve(rows.size());
    for (Row& row : rows) items.push_back(decode(row));
    return items;
  }

  std::unique_ptr<Database> database_;
  bool is_format_1_;  // Opened only to be read, and so not upgraded.
};

}  // namespace

std::unique_ptr<HistoryStore> open_sql_store(std::unique_ptr<Database> database, HistoryAccess access,
                                             const std::stop_token& stop) {
  const Dialect dialect = database->dialect();
  std::int64_t version = 0;
  database->transact(HistoryAccess::read, stop,
                     [&](const Execute& execute) { version = stored_version(execute, dialect); });
  if (access == HistoryAccess::read) {
    if (version == 0) throw NoHistory("nothing was recorded in this store");
    return std::make_unique<SqlStore>(std::move(database), version == 1);
  }
  database->prepare_for_writing(stop);
  if (version < current_version()) {
    database->transact(access, stop, [&](const Execute& execute) { migrate(execute, dialect); });
  }
  return std::make_unique<SqlStore>(std::move(database), false);
}

}  // namespace driftd::history
