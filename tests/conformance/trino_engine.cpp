#include "tests/conformance/trino_engine.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>
#include <cstdlib>

#include "connectors/http/client.h"
#include "connectors/trino/page.h"
#include "core/values/text.h"

namespace driftd {
namespace {

// NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets variables.
const char* server_url() { return std::getenv("DRIFTD_TEST_TRINO"); }

// Removes and returns what comes before the first `mark` outside quotes, and drops the mark.
std::string take_until(std::string_view& sql, std::string_view mark) {
  std::size_t end = 0;
  for (char quote = 0; end < sql.size() && (quote != 0 || !sql.substr(end).starts_with(mark)); ++end) {
    if (sql[end] == quote) {
      quote = 0;
    } else if (quote == 0 && (sql[end] == '\'' || sql[end] == '"')) {
      quote = sql[end];
    }
  }
  const std::string taken(trimmed(sql.substr(0, end)));
  sql.remove_prefix(std::min(end + mark.size(), sql.size()));
  return taken;
}

// The memory catalog has no keys, indexes, updates or deletes, and converts no text by itself. So the suites' SQL is
// reworded.
class TrinoScratch final : public Scratch {
 public:
  TrinoScratch() { run("CREATE SCHEMA " + schema_); }

  [[nodiscard]] ConnectionSpec connection() const override {
    return {.name = "trino",
            .driver = Driver::trino,
            .settings = {{"url", server_url()}, {"catalog", "memory"}, {"schema", schema_}}};
  }

  void execute(const std::string& sql) override {
    for (std::string_view rest = sql; !trimmed(rest).empty();) reword(take_until(rest, ";"));
  }

 private:
  void reword(std::string statement) {
    std::string_view rest = statement;
    if (consume(rest, "INSERT INTO ")) {
      const std::string table = take_until(rest, " ");
      insert(table, rest);
    } else if (consume(rest, "DELETE FROM ")) {
      const std::string table = take_until(rest, " WHERE ");
      replace(table, fmt::format("SELECT * FROM {} WHERE NOT coalesce({}, false)", table, rest));
    } else if (consume(rest, "UPDATE t SET v = ")) {
      const std::string value = take_until(rest, " WHERE ");
      replace("t", fmt::format("SELECT id, IF({}, {}, v) AS v FROM t", rest, value));
    } else if (!rest.starts_with("CREATE INDEX") && !rest.starts_with("ANALYZE")) {
      for (const char* key : {", PRIMARY KEY (id)", " PRIMARY KEY", " NOT NULL"})
        boost::algorithm::replace_all(statement, key, "");
      boost::algorithm::replace_all(statement, " text", " varchar");
      run(statement);
    }
  }

  void insert(const std::string& table, std::string_view rows) {
    std::vector<std::string> names;
    std::vector<std::string> casts;
    run("SELECT * FROM " + table + " LIMIT 0", [&](const std::string& /*name*/, const std::string& type) {
      const std::string& name = names.emplace_back(fmt::format("c{}", names.size()));
      const bool iso = type.starts_with("timestamp");
      casts.push_back(fmt::format("CAST({} AS {})", iso ? fmt::format("replace({}, 'T', ' ')", name) : name, type));
    });
    std::string source(rows);
    if (rows.starts_with("WITH RECURSIVE"))
      source = "WITH r(i) AS (SELECT * FROM UNNEST(sequence(0, 199))) " + source.substr(source.find("SELECT a.i"));
    run(fmt::format("INSERT INTO {} SELECT {} FROM ({}) AS given ({})", table, fmt::join(casts, ", "), source,
                    fmt::join(names, ", ")));
  }

  void replace(const std::string& table, const std::string& select) {
    run("CREATE TABLE replacement AS " + select);
    run("DROP TABLE " + table);
    run("ALTER TABLE replacement RENAME TO " + table);
  }

  void run(const std::string& sql, const decltype(Query::on_column)& on_column = {}) {
    HttpRequest request{.method = HttpRequest::Method::post,
                        .target = "/v1/statement",
                        .headers = {{"X-Trino-User", "tests"},
                                    {"X-Trino-Catalog", "memory"},
                                    {"X-Trino-Schema", schema_},
                                    {"X-Trino-Client-Capabilities", "PARAMETRIC_DATETIME"}},
                        .body = sql};
    for (bool described = !on_column; !request.target.empty();) {
      const trino::Page page(client_.send(request, {}).body);
      page.throw_if_failed(true);
      described = described || page.list_columns(on_column);
      request = {.target = page.next(), .headers = request.headers};
    }
  }

  static inline int count = 0;
  std::string schema_ = fmt::format("scratch_{}_{}", getpid(), ++count);
  HttpClient client_{{.origin = server_url()}};
};

}  // namespace

std::optional<Quirks> trino_engine() {
  if (server_url() == nullptr) return std::nullopt;
  return Quirks{.name = "trino",
                .create = []() -> std::unique_ptr<Scratch> { return std::make_unique<TrinoScratch>(); },
                .types = {{Type::integer, "bigint"},
                          {Type::big_decimal, "decimal(38,0)"},
                          {Type::money, "decimal(14,3)"},
                          {Type::real, "double"},
                          {Type::boolean, "boolean"},
                          {Type::text, "varchar"},
                          {Type::collated_text, "varchar(100)"},
                          {Type::uuid, "uuid"},
                          {Type::bytes, "varbinary"},
                          {Type::date, "date"},
                          {Type::timestamp, "timestamp(6)"},
                          {Type::instant, "timestamp(6) with time zone"},
                          {Type::time, "time(6)"},
                          {Type::json, "varchar"}},
                .bytes_literal = "X'{}'",
                .slow_view = "CREATE VIEW slow AS SELECT 1 AS id, max(comment) AS v FROM tpch.sf100000.orders",
                .failing_view =
                    "CREATE VIEW failing AS SELECT id, CAST(IF(id = 4000, 'secret' || v, '1') AS integer) AS v FROM t",
                .hashes_itself = true,
                .lacked_schemes = {HashScheme::native},
                .declares_keys = false};
}

}  // namespace driftd
