#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "daemon/report/exit_code.h"
#include "daemon/report/progress_bar.h"
#include "daemon/report/text.h"

namespace driftd {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Type = KeyPart::Type;

TEST(Printable, EscapesWhatCouldDriveATerminalAndKeepsTheRest) {
  EXPECT_EQ(printable("a\nb\x1b[2J\x7f"), R"(a\nb\x1b[2J\x7f)");
  EXPECT_EQ(printable("\xc2\x9b \xff \xe2\x80\xae\xe2\x80\xac"), R"(\x9b \xff \u202e\u202c)");
  EXPECT_EQ(printable(R"("Größe" 表 C:\ ")"), R"("Größe" 表 C:\ ")");
}

TEST(ResultText, TellsNullFromTextAndEscapesKeysAndNames) {
  CheckResult result{.comparison = "a\rb", .state = State::drift};
  result.drift[DriftKind::missing] = 1;
  result.drift_keys = {{.key = {{Type::integer, "7"}, {Type::null, ""}, {Type::text, "NULL"}, {Type::text, "\x1b"}},
                        .kind = DriftKind::missing}};
  result.lost_columns = {"x\ny"};
  EXPECT_THAT(result_text(result), AllOf(HasSubstr("a\\rb: DRIFT\n"), HasSubstr("1 row: 1 missing\n"),
                                         HasSubstr(R"((7, NULL, "NULL", "\x1b"))"), HasSubstr("x\\ny")));
}

TEST(ResultText, ListsTwentyKeysAndCountsTheRestExactly) {
  CheckResult result{.comparison = "t", .state = State::drift};
  result.drift[DriftKind::changed] = 5'000'000;
  for (int id = 101; id <= 130; ++id) result.drift_keys.push_back({.key = {{Type::integer, std::to_string(id)}}});
  EXPECT_THAT(result_text(result), AllOf(HasSubstr(" 120\n"), Not(HasSubstr(" 121\n")),
                                         HasSubstr("and 4,999,980 more; --format json lists 30 keys\n")));
}

TEST(ResultText, AFailureShowsItsCauseAndNoVerdict) {
  const CheckResult result{
      .comparison = "t", .state = State::error, .error = Failure{ErrorKind::connection, "refused"}, .rows_checked = 5};
  EXPECT_EQ(result_text(result), "t: ERROR\n  cause         refused\n");
}

TEST(PlanText, AlignsColumnsAndShowsWarnings) {
  const PlanSummary plan{.key = {"id"},
                         .columns = {{"id", "bigint", "INT", "number"}, {"location", "point", "VARCHAR", "text"}},
                         .lost_columns = {"note"},
                         .warnings = {"no index"}};
  EXPECT_THAT(plan_text("t", plan), AllOf(HasSubstr("    id        bigint  INT      number\n"
                                                    "    location  point   VARCHAR  text\n"),
                                          HasSubstr("warning       no index\n"), HasSubstr("lost columns  note")));
}

TEST(ExitCode, OnlyInSyncIsZero) {
  for (const State state : kStates) {
    const int expected = state == State::in_sync ? 0 : state == State::drift ? 1 : 2;
    EXPECT_EQ(static_cast<int>(exit_code_of(CheckResult{.state = state})), expected) << name_of(state);
  }
  EXPECT_EQ(exit_code_of({.state = State::error, .error = Failure{ErrorKind::config, ""}}),
            ExitCode::bad_configuration);
}

TEST(ProgressBar, CountsFinishedChecksAndNamesRunningOnes) {
  ProgressBar bar(2);
  bar.update("a", {});
  bar.finish("a");
  bar.update("b\n", {.stage = Progress::Stage::checksum, .fraction = 0.5});
  EXPECT_EQ(bar.line(), "[################--------] 1/2  b\\n: checksum 50%");
}

}  // namespace
}  // namespace driftd
