#include "daemon/metrics/metrics.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>

#include "tests/support/fake_clock.h"
#include "tests/support/results.h"
#include "tests/support/temp_dir.h"

namespace driftd {
namespace {

using namespace sample;
using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

auto has_line(const std::string& line) { return HasSubstr("\n" + line + "\n"); }

struct Scrape : testing::Test {
  Scrape() { board.add("orders", 1h); }

  FakeClock clock{at(0)};
  StatusBoard board{clock};
  Metrics metrics{board, "1.2.3"};
};

TEST_F(Scrape, ClaimsNothingBeforeTheFirstCheck) {
  const std::string page = metrics.render();
  EXPECT_THAT(page, has_line(R"(driftd_comparison_state{comparison="orders",state="unknown"} 1)"));
  EXPECT_THAT(page, has_line(R"(driftd_comparison_state{comparison="orders",state="in_sync"} 0)"));
  EXPECT_THAT(page, has_line(R"(driftd_runs_total{comparison="orders",mode="full",result="error"} 0)"));
  EXPECT_THAT(page, Not(HasSubstr("timestamp_seconds")));
}

TEST_F(Scrape, DriftAndLagKeepAlertingUnderAnError) {
  CheckResult result = everything();
  result.comparison = "orders";
  board.publish_run(shared(result));
  const std::string page = metrics.render();
  for (const char* line :
       {R"(driftd_comparison_state{comparison="orders",state="error"} 1)",
        R"(driftd_drift_alerting{comparison="orders"} 1)", R"(driftd_lagging{comparison="orders"} 1)",
        R"(driftd_drift_rows{comparison="orders",kind="changed"} 3)", R"(driftd_pending_rows{comparison="orders"} 14)",
        R"(driftd_unverified_rows{comparison="orders",reason="in_flight"} 13)",
        R"(driftd_schema_mismatch_columns{comparison="orders"} 1)",
        R"(driftd_replication_lag_seconds{comparison="orders"} 0.25)",
        R"(driftd_verified_through_timestamp_seconds{comparison="orders"} 1767225602)"}) {
    EXPECT_THAT(page, has_line(line));
  }
  EXPECT_THAT(page, Not(HasSubstr("18446744073709551615")));
}

TEST_F(Scrape, ExplainsToleratedDriftWithoutKeysOrValues) {
  CheckResult result = missing({1, 2, 3}, 1);
  result.drift_tolerated = 3;
  result.explanation.causes = {{Cause::Kind::time_shift, "at", 2, "1 h", {{{KeyPart::Type::text, "private"}}}},
                               {Cause::Kind::time_shift, "at", 1, "2 h"}};
  result.schema_changes = {{SchemaChange::Kind::narrowed, "a"}, {SchemaChange::Kind::narrowed, "b"}};
  result.statistics = {{.column = "total", .source = {.min = "private"}, .divergence = 0.5, .shifted = true}};
  result.checks = {{"rows", "target", true, 9}};
  board.publish_run(shared(result));
  const std::string page = metrics.render();
  for (const char* line :
       {R"(driftd_drift_alerting{comparison="orders"} 0)", R"(driftd_tolerated_rows{comparison="orders"} 3)",
        R"(driftd_drift_cause_rows{comparison="orders",cause="time_shift",column="at"} 3)",
        R"(driftd_schema_changes{comparison="orders",kind="narrowed"} 2)",
        R"(driftd_distribution_divergence{comparison="orders",column="total"} 0.5)",
        R"(driftd_shifted_columns{comparison="orders"} 1)",
        R"(driftd_check_passed{comparison="orders",check="rows",side="target"} 1)",
        R"(driftd_check_rows{comparison="orders",check="rows",side="target"} 9)"}) {
    EXPECT_THAT(page, has_line(line));
  }
  EXPECT_THAT(page, Not(HasSubstr("private")));
}

TEST_F(Scrape, ASampleWithoutAVerdictIsStillARun) {
  board.publish_run(shared({.comparison = "orders", .mode = Mode::sample, .started_at = at(2)}));
  EXPECT_THAT(metrics.render(), has_line(R"(driftd_last_run_timestamp_seconds{comparison="orders"} 1767225602)"));
}

TEST_F(Scrape, CountsRunsButNoLooks) {
  board.publish_run(shared(in_sync(2)));
  board.publish_look(shared(in_sync(3)));
  EXPECT_THAT(metrics.render(), has_line(R"(driftd_runs_total{comparison="orders",mode="full",result="in_sync"} 1)"));
  EXPECT_THAT(metrics.render(), has_line(R"(driftd_run_duration_seconds_count{comparison="orders"} 1)"));
}

TEST_F(Scrape, CountsRowsOnlyWhenTheyWereScanned) {
  const auto result = shared({.comparison = "orders", .state = State::in_sync, .rows_checked = 5});
  board.publish_run(result);
  board.publish_run(result, false);
  EXPECT_THAT(metrics.render(), has_line(R"(driftd_rows_checked_total{comparison="orders"} 5)"));
}

TEST_F(Scrape, AReloadKeepsTheResult) {
  board.publish_run(shared(missing({1}, 2)));
  board.add("orders", 2h);
  EXPECT_THAT(metrics.render(), has_line(R"(driftd_drift_alerting{comparison="orders"} 1)"));
}

TEST_F(Scrape, StalenessAndPausesFollowTheClock) {
  board.set_paused_until("orders", at(60));
  EXPECT_THAT(metrics.render(), has_line(R"(driftd_paused{comparison="orders"} 1)"));
  EXPECT_THAT(metrics.render(), has_line(R"(driftd_stale{comparison="orders"} 0)"));
  clock.advance(61min);
  EXPECT_THAT(metrics.render(), has_line(R"(driftd_paused{comparison="orders"} 0)"));
  EXPECT_THAT(metrics.render(), has_line(R"(driftd_stale{comparison="orders"} 1)"));
  board.publish_run(shared(in_sync(3600)));
  EXPECT_THAT(metrics.render(), has_line(R"(driftd_stale{comparison="orders"} 0)"));
}

TEST_F(Scrape, OnlyALostConnectionMeansThatADatabaseIsDown) {
  const EndpointEvents events = metrics.watch_connection("db");
  EXPECT_THAT(metrics.render(), Not(HasSubstr("driftd_connection_up")));
  events.on_query(1s, std::nullopt);
  events.on_query(2s, ErrorKind::timeout);
  EXPECT_THAT(metrics.render(), has_line(R"(driftd_connection_up{connection="db"} 1)"));
  metrics.watch_connection("db").on_query(0s, ErrorKind::connection);
  events.on_throttle(500ms);
  for (const char* line :
       {R"(driftd_connection_up{connection="db"} 0)", R"(driftd_query_duration_seconds_sum{connection="db"} 3)",
        R"(driftd_query_errors_total{connection="db",reason="timeout"} 1)",
        R"(driftd_throttled_seconds_total{connection="db"} 0.5)"}) {
    EXPECT_THAT(metrics.render(), has_line(line));
  }
}

TEST_F(Scrape, RemovedSeriesStayAwayWhenWorkInFlightEnds) {
  const EndpointEvents events = metrics.watch_connection("warehouse");
  board.remove("orders");
  metrics.keep_connections({});
  board.publish_run(shared(in_sync(1)));
  events.on_query(1s, std::nullopt);
  EXPECT_THAT(metrics.render(), Not(testing::AnyOf(HasSubstr("orders"), HasSubstr("warehouse"))));
}

TEST_F(Scrape, EscapesNames) {
  board.add("a\"b\\c\nd", {});
  EXPECT_THAT(metrics.render(), has_line(R"(driftd_lagging{comparison="a\"b\\c\nd"} 0)"));
}

TEST_F(Scrape, TheTextfileIsReplacedWholeAndLeavesNoDraft) {
  const TempDir folder;
  const auto file = folder.path() / "driftd.prom";
  std::ofstream(file) << "old";
  std::ifstream reader_of_old(file);
  board.publish_run(shared(in_sync(1)));
  metrics.write_textfile(file);

  EXPECT_EQ(std::string(std::istreambuf_iterator(reader_of_old), {}), "old");
  std::ifstream reader(file);
  const std::string text(std::istreambuf_iterator<char>(reader), {});
  EXPECT_THAT(text, has_line(R"(driftd_comparison_state{comparison="orders",state="in_sync"} 1)"));
  EXPECT_THAT(text, Not(HasSubstr("process_")));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
  EXPECT_THAT([&] { metrics.write_textfile(folder.path() / "absent/driftd.prom"); },
              testing::ThrowsMessage<Error>(HasSubstr("No such file")));
}

}  // namespace
}  // namespace driftd
