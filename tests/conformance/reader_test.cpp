#include <fmt/format.h>
#include <gmock/gmock.h>

#include <thread>

#include "connectors/factory.h"
#include "connectors/sql/endpoint.h"
#include "tests/conformance/engines.h"

namespace driftd {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// What one engine must do, against itself.
class Reader : public testing::TestWithParam<std::size_t> {
 protected:
  Reader() {
    for (const char* table : {"t", "copy"}) {
      database->execute(
          fmt::format("CREATE TABLE {0} (v text, id integer NOT NULL, PRIMARY KEY (id)); INSERT INTO {0} VALUES ('a', "
                      "1), ('b', 4000)",
                      table));
    }
    spec.target_table = "copy";
  }

  [[nodiscard]] CheckResult run(const std::stop_token& stop = {}) const {
    return check(connection, connection, spec, {}, stop);
  }
  [[nodiscard]] Failure failure(const std::stop_token& stop = {}) const {
    const CheckResult result = run(stop);
    EXPECT_EQ(result.state, State::error);
    return result.error.value_or(Failure{});
  }
  [[nodiscard]] PlanSummary plan() const {
    return summarise_plan(spec, make_opener(make_endpoint(connection, clock), make_endpoint(connection, clock)), {});
  }

  const Quirks& engine = engines()[GetParam()];
  std::unique_ptr<Scratch> database = engine.create();
  ConnectionSpec connection = database->connection();
  ComparisonSpec spec = comparison_of_t();
  SystemClock clock;
};

TEST_P(Reader, TakesTheSourcesPrimaryKeyInItsOrder) {
  if (!engine.declares_keys) GTEST_SKIP() << "it has no primary keys";
  database->execute("CREATE TABLE pairs (a integer, b integer, v text, PRIMARY KEY (b, a))");
  database->execute("CREATE VIEW pairs_copy AS SELECT 1 AS a, 2 AS b, 'x' AS v");
  spec = {.source_table = "pairs", .target_table = "pairs_copy", .recheck = spec.recheck};
  EXPECT_THAT(drift_of(run()), ElementsAre("extra 2,1"));
  std::swap(spec.source_table, spec.target_table);
  spec.compare_columns.emplace();
  EXPECT_THAT(failure().message, HasSubstr("has no primary key"));
}

TEST_P(Reader, FindsTablesWithOddNamesAndInAnotherCase) {
  database->execute(R"(CREATE TABLE "It's; a ""v1.2"" Copy" AS SELECT * FROM t)");
  for (const char* name : {R"(It's; a "v1.2" Copy)", R"("it's; a ""V1.2"" copy")", "COPY"}) {
    spec.target_table = name;
    EXPECT_EQ(run().state, State::in_sync) << name << testing::PrintToString(drift_of(run()));
  }
}

TEST_P(Reader, AMissingTableIsAnErrorThatNamesIt) {
  for (const char* name : {"odrers", "nowhere.t", "t.csv", "t'; DROP TABLE t; --"}) {
    spec.target_table = name;
    EXPECT_THAT(failure().message, AllOf(HasSubstr(name), HasSubstr("does not exist")));
  }
}

TEST_P(Reader, ATableIsNotComparedWithItself) {
  spec.target_table = "T";
  EXPECT_THAT(failure().message, HasSubstr("the same table"));
}

TEST_P(Reader, AFailurePartWayThroughIsNoVerdictAndQuotesNoValue) {
  database->execute(engine.failing_view);
  spec.target_table = "failing";
  EXPECT_THAT(failure().message, Not(HasSubstr("secret")));
}

TEST_P(Reader, AQueryEndsAtItsTimeout) {
  database->execute(engine.slow_view);
  spec.target_table = "slow";
  connection.timeouts.query = 1s;
  EXPECT_EQ(failure().kind, ErrorKind::timeout);
}

TEST_P(Reader, AStopEndsARunningQuery) {
  database->execute(engine.slow_view);
  spec.target_table = "slow";
  std::stop_source stop;
  const std::jthread stopper([&] {
    std::this_thread::sleep_for(300ms);
    stop.request_stop();
  });
  EXPECT_EQ(failure(stop.get_token()).kind, ErrorKind::cancelled);
}

TEST_P(Reader, CannotWrite) {
  const auto endpoint = make_endpoint(connection, clock);
  EXPECT_THROW(std::ignore = endpoint->fetch("DELETE FROM t", {}), Error);
  EXPECT_THAT(endpoint->fetch("SELECT count(*) FROM t", {}), ElementsAre(ElementsAre("2")));
}

TEST_P(Reader, SeesWritesMadeBetweenChecks) {
  const auto endpoint = make_endpoint(connection, clock);
  EXPECT_THAT(endpoint->fetch("SELECT count(*) FROM t", {}), ElementsAre(ElementsAre("2")));
  database->execute("DELETE FROM t WHERE id = 1");
  EXPECT_THAT(endpoint->fetch("SELECT count(*) FROM t", {}), ElementsAre(ElementsAre("1")));
}

TEST_P(Reader, AServerPassesTheProbeOfEveryScheme) {
  for (const HashScheme scheme : {HashScheme::native, HashScheme::md5, HashScheme::sha256}) {
    spec.hash = scheme;
    const bool in_server = engine.hashes_itself && std::ranges::count(engine.lacked_schemes, scheme) == 0;
    EXPECT_THAT(plan().hashing, HasSubstr(in_server ? "the source in its server" : "the source in driftd"));
  }
}

// Files have neither keys nor views. tests/e2e/test_files.py covers their failures.
std::vector<std::size_t> databases() {
  std::vector<std::size_t> indices;
  for (std::size_t index = 0; index < engines().size(); ++index) {
    if (engines()[index].name != "parquet") indices.push_back(index);
  }
  return indices;
}

INSTANTIATE_TEST_SUITE_P(Engines, Reader, testing::ValuesIn(databases()),
                         [](const auto& chosen) { return engines()[chosen.param].name; });

}  // namespace
}  // namespace driftd
