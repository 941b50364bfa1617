#include "tests/conformance/engines.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cstdlib>
#include <pqxx/nontransaction>
#include <thread>

#include "connectors/factory.h"
#include "connectors/sql/dialect.h"
#include "tests/conformance/mysql_engines.h"
#include "tests/conformance/snowflake_engine.h"
#include "tests/conformance/trino_engine.h"
#include "tests/support/temp_dir.h"

namespace driftd {
namespace {

// A schema of its own, which is much quicker to make than a database.
class PostgresScratch final : public Scratch {
 public:
  PostgresScratch() : connection_(server()) { run(fmt::format("CREATE SCHEMA {0}; SET search_path = {0}", schema_)); }

  [[nodiscard]] ConnectionSpec connection() const override {
    return {.name = "postgres", .settings = {{"dsn", server()}, {"options", "-c search_path=" + schema_}}};
  }
  void execute(const std::string& sql) override { run(sql); }

 private:
  static std::string server() {
    const char* dsn = std::getenv("DRIFTD_TEST_PG");  // NOLINT(concurrency-mt-unsafe): nothing sets variables.
    if (dsn == nullptr) throw std::runtime_error("DRIFTD_TEST_PG is not set: run this through ctest");
    return dsn;
  }
  void run(const std::string& sql) { pqxx::nontransaction(connection_).exec(sql); }

  static inline int count = 0;
  std::string schema_ = fmt::format("scratch_{}_{}", getpid(), ++count);
  pqxx::connection connection_;
};

template <Driver kDriver>
class FileScratch final : public Scratch {
 public:
  [[nodiscard]] ConnectionSpec connection() const override {
    return {.name = "file", .driver = kDriver, .settings = {{"path", path_}}};
  }
  void execute(const std::string& sql) override { write_embedded(kDriver, path_, sql); }

 private:
  TempDir folder_;
  std::string path_ = folder_.path() / "data.db";
};

// SQL runs in DuckDB, and the table last created is exported to a folder of that name.
class ParquetScratch final : public Scratch {
 public:
  [[nodiscard]] ConnectionSpec connection() const override {
    return {.name = "parquet", .driver = Driver::files, .settings = {{"path", folder_.path()}}};
  }
  void execute(const std::string& sql) override {
    constexpr std::string_view kCreate = "CREATE TABLE ";
    if (sql.starts_with(kCreate))
      table_ = readings_of(sql.substr(kCreate.size(), sql.find(" (") - kCreate.size()))[0][0];
    const auto folder = folder_.path() / table_;
    std::filesystem::create_directory(folder);
    write_embedded(Driver::duckdb, folder_.path() / "data.db",
                   fmt::format("{}; COPY {} TO '{}/part.parquet'", sql, quoted_name(table_), folder.string()));
  }

 private:
  TempDir folder_;
  std::string table_;
};

template <typename Made>
std::unique_ptr<Scratch> create() {
  return std::make_unique<Made>();
}

std::map<Type, std::string> types_with(std::map<Type, std::string> own) {
  own.insert({{Type::integer, "bigint"},
              {Type::big_decimal, "decimal(38,0)"},
              {Type::money, "decimal(14,3)"},
              {Type::real, "double precision"},
              {Type::boolean, "boolean"},
              {Type::text, "text"},
              {Type::collated_text, "text COLLATE NOCASE"},
              {Type::uuid, "uuid"},
              {Type::bytes, "blob"},
              {Type::date, "date"},
              {Type::timestamp, "timestamp"},
              {Type::instant, "timestamptz"},
              {Type::time, "time"},
              {Type::interval, "interval"},
              {Type::json, "json"}});
  return own;
}

std::vector<Quirks> ever_present() {
  return {
      {.name = "postgres",
       .create = create<PostgresScratch>,
       .types = types_with(
           {{Type::collated_text, "text COLLATE \"en-US-x-icu\""}, {Type::bytes, "bytea"}, {Type::json, "jsonb"}}),
       .bytes_literal = "'\\x{}'",
       .slow_view = "CREATE VIEW slow AS SELECT 1 AS id, pg_sleep(600)::text AS v",
       .failing_view =
           "CREATE VIEW failing AS SELECT id, (CASE WHEN id = 4000 THEN 'secret' || v ELSE '1' END)::int AS v FROM t",
       .hashes_itself = true},
      {.name = "duckdb",
       .create = create<FileScratch<Driver::duckdb>>,
       .types = types_with({}),
       .bytes_literal = "unhex('{}')",
       .slow_view = "CREATE VIEW slow AS SELECT 1 AS id, sum(hash(i))::text AS v FROM range(1000000000000) r(i)",
       .failing_view =
           "CREATE VIEW failing AS SELECT id, (CASE WHEN id = 4000 THEN 'secret' || v ELSE '1' END)::int AS v FROM t",
       .hashes_itself = false},
      {.name = "parquet",
       .create = create<ParquetScratch>,
       .types = types_with({{Type::collated_text, "text"}, {Type::interval, "text"}}),
       .bytes_literal = "unhex('{}')",
       .hashes_itself = false},
      {.name = "sqlite",
       .create = create<FileScratch<Driver::sqlite>>,
       .types = types_with({{Type::big_decimal, "text"}, {Type::json, "text"}}),
       .bytes_literal = "x'{}'",
       .slow_view = "CREATE VIEW slow AS WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r) SELECT 1 AS "
                    "id, max(i) AS v FROM r",
       .failing_view =
           "CREATE VIEW failing AS SELECT id, json(CASE WHEN id = 4000 THEN 'secret' || v ELSE '1' END) AS v FROM t",
       .hashes_itself = false},
  };
}

}  // namespace

const std::vector<Quirks>& engines() {
  static const std::vector<Quirks> all = [] {
    std::vector<Quirks> found = ever_present();
    std::ranges::copy(mysql_engines(), std::back_inserter(found));
    if (const auto trino = trino_engine()) found.push_back(*trino);
    if (const auto snowflake = snowflake_engine()) found.push_back(*snowflake);
    return found;
  }();
  return all;
}

void create_table(const Quirks& engine, Scratch& database, const std::string& table,
                  const std::vector<TestColumn>& columns, const Rows& rows, const std::string& constraints) {
  std::vector<std::string> definitions;
  definitions.reserve(columns.size());
  for (const TestColumn& column : columns)
    definitions.push_back(quoted_name(column.name) + " " + engine.types.at(column.type));
  std::string sql =
      fmt::format("CREATE TABLE {} ({}{});", quoted_name(table), fmt::join(definitions, ", "), constraints);
  std::vector<std::string> tuples;
  for (const auto& row : rows) {
    std::vector<std::string> values;
    for (std::size_t index = 0; const Spelt& value : row) {
      const bool binary = columns[index++].type == Type::bytes;
      if (!value) {
        values.emplace_back("NULL");
      } else {
        values.push_back(binary ? fmt::format(fmt::runtime(engine.bytes_literal), *value) : quoted_with('\'', *value));
      }
    }
    tuples.push_back(fmt::format("({})", fmt::join(values, ",")));
  }
  if (!rows.empty()) sql += fmt::format("INSERT INTO {} VALUES {}", quoted_name(table), fmt::join(tuples, ","));
  database.execute(sql);
}

ComparisonSpec comparison_of_t() {
  return {.name = "t", .source_table = "t", .target_table = "t", .primary_key = {"id"}, .recheck = RecheckSpec{{}, 0}};
}

CheckResult check(const ConnectionSpec& source, const ConnectionSpec& target, const ComparisonSpec& spec,
                  const CheckOptions& options, const std::stop_token& stop) {
  const SystemClock clock;
  Check running(spec, make_opener(make_endpoint(source, clock), make_endpoint(target, clock)), new_ledger(), clock,
                options, stop);
  while (const auto wake = running.advance()) std::this_thread::sleep_until(*wake);
  return running.result();
}

std::vector<std::string> drift_of(const CheckResult& result) {
  std::vector<std::string> lines;
  if (result.error) lines.push_back("error " + result.error->message);
  for (const DriftKey& drift : result.drift_keys) {
    std::vector<std::string> parts;
    parts.reserve(drift.key.size());
    for (const KeyPart& part : drift.key) parts.push_back(part.type == KeyPart::Type::null ? "NULL" : part.text);
    lines.push_back(fmt::format("{} {}", name_of(drift.kind), fmt::join(parts, ",")));
  }
  std::ranges::sort(lines);
  return lines;
}

}  // namespace driftd
