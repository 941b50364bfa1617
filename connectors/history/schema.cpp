#include "connectors/history/schema.h"

#include <fmt/format.h>

#include "connectors/history/values.h"
#include "core/history_store.h"

namespace driftd::history {
namespace {

using Migration = std::vector<const char*>;

// The nth entry turns format n - 1 into format n. Never edit one that was released: add another.
// Times are microseconds since 1970.
const std::vector<Migration>& migrations() {
  static const std::vector<Migration> all{{
      "CREATE TABLE driftd_schema (version BIGINT NOT NULL)",
      "INSERT INTO driftd_schema VALUES (0)",
      "CREATE TABLE driftd_writers (writer TEXT PRIMARY KEY, last_sequence BIGINT NOT NULL, updated_at BIGINT NOT "
      "NULL)",
      "CREATE TABLE driftd_states (comparison TEXT PRIMARY KEY, fingerprint TEXT, result TEXT, ledger TEXT, "
      "paused_until BIGINT, updated_at BIGINT NOT NULL)",
      "CREATE TABLE driftd_runs (id {serial_key}, comparison TEXT NOT NULL, started_at BIGINT NOT NULL, "
      "result TEXT NOT NULL)",
      "CREATE INDEX driftd_runs_by_comparison ON driftd_runs (comparison, started_at)",
      "CREATE INDEX driftd_runs_by_time ON driftd_runs (started_at)",
      "CREATE TABLE driftd_incidents (id {serial_key}, comparison TEXT NOT NULL, kind TEXT NOT NULL, "
      "opened_at BIGINT NOT NULL, resolved_at BIGINT, peak_rows BIGINT NOT NULL, first_result TEXT NOT NULL)",
      "CREATE INDEX driftd_incidents_by_end ON driftd_incidents (resolved_at)",
      "CREATE TABLE driftd_keys (id {serial_key}, comparison TEXT NOT NULL, key_json TEXT NOT NULL, "
      "kind TEXT NOT NULL, first_seen BIGINT NOT NULL, resolved_at BIGINT)",
      "CREATE INDEX driftd_keys_by_end ON driftd_keys (resolved_at, comparison)",
  }};
  return all;
}

}  // namespace

std::int64_t current_version() { return std::ssize(migrations()); }

std::int64_t stored_version(const Execute& execute, const Dialect& dialect) {
  if (execute(std::string(dialect.find_version_table), {}).empty()) return 0;
  const std::int64_t version = number_of(execute("SELECT max(version) FROM driftd_schema", {}).at(0).at(0));
  if (version > current_version()) {
    throw NewerHistory(
        fmt::format("the history was written by a newer driftd (format version {}; this one knows up to {}). "
                    "It was left untouched: upgrade driftd, or point `history` at another store",
                    version, current_version()));
  }
  return version;
}

void migrate(const Execute& execute, const Dialect& dialect) {
  for (std::int64_t version = stored_version(execute, dialect); version < current_version(); ++version) {
    for (const char* statement : migrations().at(static_cast<std::size_t>(version))) {
      execute(fmt::format(fmt::runtime(statement), fmt::arg("serial_key", dialect.serial_key)), {});
    }
    execute("UPDATE driftd_schema SET version = $1", {version + 1});
  }
}

}  // namespace driftd::history
