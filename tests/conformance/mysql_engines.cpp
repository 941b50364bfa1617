#include "tests/conformance/mysql_engines.h"

#include <fmt/format.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>
#include <cstdlib>

#include "connectors/mysql/client.h"
#include "connectors/mysql/replication.h"

namespace driftd {
namespace {

const char* url_of(bool mariadb) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets variables.
  return std::getenv(mariadb ? "DRIFTD_TEST_MARIADB" : "DRIFTD_TEST_MYSQL");
}

ConnectionSpec server_at(const char* url) {
  const auto parts = mysql::pieces_of(url, ":/@");
  return {.name = "mysql",
          .driver = Driver::mysql,
          .settings = {{"user", parts.at(1)}, {"password", parts.at(2)}, {"host", parts.at(3)}, {"port", parts.at(4)}}};
}

class MysqlScratch final : public Scratch {
 public:
  explicit MysqlScratch(const char* url) : spec_(server_at(url)), connection_(mysql::connect(spec_, {})) {
    static int count = 0;
    const std::string& name = spec_.settings["database"] = fmt::format("scratch_{}_{}", getpid(), ++count);
    mysql_set_server_option(connection_.get(), MYSQL_OPTION_MULTI_STATEMENTS_ON);
    run(
        fmt::format("SET sql_log_bin = 0, sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES'; "
                    "CREATE DATABASE {0}; USE {0}",
                    name));
  }

  [[nodiscard]] ConnectionSpec connection() const override { return spec_; }
  void execute(const std::string& sql) override {
    std::string own = sql;
    for (const auto& [from, to] : {std::pair("+00:00'", "'"), {"+00'", "'"}, {"ANALYZE ", "ANALYZE TABLE "}})
      boost::algorithm::replace_all(own, from, to);
    run(own);
  }

 private:
  void run(const std::string& sql) {
    MYSQL* connection = connection_.get();
    int status = mysql_real_query(connection, sql.data(), sql.size());
    for (; status == 0; status = mysql_next_result(connection)) mysql_free_result(mysql_store_result(connection));
    if (status > 0 || mysql_errno(connection) != 0) throw std::runtime_error(mysql_error(connection));
  }

  ConnectionSpec spec_;
  mysql::Handle connection_;
};

template <bool kMariadb>
Quirks quirks() {
  return {.name = kMariadb ? "mariadb" : "mysql",
          .create = []() -> std::unique_ptr<Scratch> { return std::make_unique<MysqlScratch>(url_of(kMariadb)); },
          .types = {{Type::integer, "bigint"},
                    {Type::big_decimal, "decimal(38,0)"},
                    {Type::money, "decimal(14,3)"},
                    {Type::real, "double"},
                    {Type::boolean, "boolean"},
                    {Type::text, "text COLLATE utf8mb4_bin"},
                    {Type::collated_text, "varchar(100) COLLATE utf8mb4_general_ci"},
                    {Type::uuid, "char(36)"},
                    {Type::bytes, "blob"},
                    {Type::date, "date"},
                    {Type::timestamp, "datetime(6)"},
                    {Type::instant, "datetime(6)"},
                    {Type::time, "time(6)"},
                    {Type::json, "json"}},
          .bytes_literal = "x'{}'",
          .slow_view = "CREATE VIEW slow AS SELECT id, sleep(600) AS v FROM t",
          .failing_view = "CREATE VIEW failing AS SELECT id, exp(id * length('secret')) AS v FROM t",
          .hashes_itself = true,
          .lacked_schemes = {HashScheme::native}};
}

}  // namespace

std::vector<Quirks> mysql_engines() {
  std::vector<Quirks> found;
  if (url_of(false) != nullptr) found.push_back(quirks<false>());
  if (url_of(true) != nullptr) found.push_back(quirks<true>());
  return found;
}

}  // namespace driftd
