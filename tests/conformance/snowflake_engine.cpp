#include "tests/conformance/snowflake_engine.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <locale>
#include <nlohmann/json.hpp>
#include <random>

#include "connectors/snowflake/session.h"

namespace driftd {
namespace {

const char* keys() {
  return std::getenv("DRIFTD_TEST_SNOWFLAKE");  // NOLINT(concurrency-mt-unsafe): nothing sets variables.
}

// The suites' SQL, one statement at a time and with Snowflake's escapes. Quoted names are put in upper case,
// as loaders make them, so that SQL without quotes finds them.
std::vector<std::string> statements_of(const std::string& sql) {
  std::vector<std::string> statements(1);
  char quote = 0;
  for (const char c : sql) {
    if (quote == 0 && c == ';') {
      statements.emplace_back();
    } else if (c != ' ' || !statements.back().empty()) {
      statements.back().append(c == '\\' && quote == '\'' ? 2 : 1,
                               quote == '"' ? std::toupper(c, std::locale::classic()) : c);
    }
    if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '\'' || c == '"')) {
      quote = c;
    }
  }
  std::erase_if(statements, [](const std::string& statement) {
    return statement.empty() || statement.starts_with("CREATE INDEX") || statement.starts_with("ANALYZE");
  });
  return statements;
}

// A schema of its own, which is dropped afterwards.
class SnowflakeScratch final : public Scratch {
 public:
  SnowflakeScratch() {
    nlohmann::json::parse(keys()).get_to(spec_.settings);
    run("CREATE SCHEMA " + schema_);
    spec_.settings["schema"] = schema_;
  }
  ~SnowflakeScratch() override { EXPECT_NO_THROW(run(fmt::format("DROP SCHEMA {} CASCADE", schema_))); }
  SnowflakeScratch(const SnowflakeScratch&) = delete;
  SnowflakeScratch& operator=(const SnowflakeScratch&) = delete;

  [[nodiscard]] ConnectionSpec connection() const override { return spec_; }
  void execute(const std::string& sql) override {
    for (const std::string& statement : statements_of(sql)) run(statement);
  }

 private:
  void run(const std::string& statement) const {
    snowflake::Session(spec_).execute({.sql = statement}, {}, [](std::span<const Value> /*values*/) {});
  }

  ConnectionSpec spec_{.name = "snowflake", .driver = Driver::snowflake};
  std::string schema_ = fmt::format("DRIFTD_SCRATCH_{}", std::random_device()());
};

}  // namespace

// JSON is left to text, because a VARIANT would have whole tables hashed in driftd. test_snowflake.py covers it.
std::optional<Quirks> snowflake_engine() {
  if (keys() == nullptr) return std::nullopt;
  return Quirks{
      .name = "snowflake",
      .create = []() -> std::unique_ptr<Scratch> { return std::make_unique<SnowflakeScratch>(); },
      .types = {{Type::integer, "bigint"},
                {Type::big_decimal, "number(38,0)"},
                {Type::money, "number(14,3)"},
                {Type::real, "float"},
                {Type::boolean, "boolean"},
                {Type::text, "text"},
                {Type::collated_text, "text COLLATE 'en-ci'"},
                {Type::uuid, "uuid"},
                {Type::bytes, "binary"},
                {Type::date, "date"},
                {Type::timestamp, "timestamp_ntz"},
                {Type::instant, "timestamp_tz"},
                {Type::time, "time"}},
      .bytes_literal = "TO_BINARY('{}', 'HEX')",
      .slow_view = "CREATE VIEW slow AS SELECT 1 AS id, SYSTEM$WAIT(600) AS v",
      .failing_view =
          "CREATE VIEW failing AS SELECT id, (CASE WHEN id = 4000 THEN 'secret' || v ELSE '1' END)::int AS v FROM t",
      .hashes_itself = true,
      .lacked_schemes = {HashScheme::native}};
}

}  // namespace driftd
