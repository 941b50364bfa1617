#include <fmt/format.h>

#include <algorithm>
#include <pqxx/connection>
#include <pqxx/params>
#include <pqxx/result>
#include <pqxx/transaction>

#include "connectors/history/database.h"
#include "connectors/postgres/session.h"

namespace driftd::history {
namespace {

constexpr Duration kLongestTransaction = std::chrono::seconds(30);
// Well within a lease, since a frozen writer keeps the others from renewing theirs.
constexpr Duration kLongestIdling = std::chrono::seconds(5);
constexpr std::int64_t kWriterLock = 0x647269667464;  // "driftd" in ASCII.

Rows execute(pqxx::work& transaction, const std::string& sql, const Params& params) {
  pqxx::params bound;
  for (const Param& param : params) {
    if (const auto* number = std::get_if<std::int64_t>(&param)) {
      bound.append(fmt::to_string(*number));
    } else if (const auto* text = std::get_if<std::string>(&param)) {
      bound.append(pqxx::zview(*text));
    } else {
      bound.append();
    }
  }
  Rows rows;
  const pqxx::result result = transaction.exec(sql, bound);
  for (const auto& values : result) {
    Row& row = rows.emplace_back();
    for (const auto& value : values) {
      row.push_back(value.is_null() ? std::nullopt : std::optional<std::string>(value.view()));
    }
  }
  return rows;
}

class PostgresDatabase final : public Database {
 public:
  PostgresDatabase(const ConnectionSpec& spec, const std::stop_token& stop)
      : session_(spec, stop), limit_(std::min(spec.timeouts.query, kLongestTransaction)) {}

  void transact(HistoryAccess access, const std::stop_token& stop,
                const std::function<void(const Execute&)>& work) override {
    session_.use(limit_, stop, [&](pqxx::connection& connection) {
      pqxx::work transaction(connection);
      transaction.exec(access == HistoryAccess::read ? "SET TRANSACTION READ ONLY" : begin_writing());
      work(std::bind_front(execute, std::ref(transaction)));
      transaction.commit();
    });
  }

  Dialect dialect() const override {
    return {.serial_key = "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
            .find_version_table =
                "SELECT 1 FROM pg_catalog.pg_class "
                "WHERE relname = 'driftd_schema' AND pg_catalog.pg_table_is_visible(oid)",
            .has_leases = true};
  }

 private:
  // A writer must see what the one before it committed, and one that vanishes must not keep the lock.
  std::string begin_writing() const {
    return fmt::format(
        "SET TRANSACTION ISOLATION LEVEL READ COMMITTED, READ WRITE; "
        "SET LOCAL idle_in_transaction_session_timeout = {}; SELECT pg_catalog.pg_advisory_xact_lock({})",
        std::chrono::ceil<std::chrono::milliseconds>(std::min(limit_, kLongestIdling)).count(), kWriterLock);
  }

  postgres::Session session_;
  Duration limit_;
};

}  // namespace

std::unique_ptr<Database> open_postgres(const ConnectionSpec& spec, const std::stop_token& stop) {
  return std::make_unique<PostgresDatabase>(spec, stop);
}

}  // namespace driftd::history
