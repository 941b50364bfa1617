#include "daemon/scheduler/agenda.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/support/fake_clock.h"

namespace driftd {
namespace {

using namespace std::chrono_literals;
using std::chrono::sys_days;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr Instant kStart = sys_days(2027y / 3 / 26);  // A Friday, two days before Europe's clocks go forward.

ComparisonConfig comparison(Schedule schedule, std::string name = "t") {
  return {.spec = {.name = std::move(name)}, .schedule = std::move(schedule)};
}

class AgendaTest : public testing::Test {
 protected:
  AgendaTest() { clock.set(kStart); }

  // Lists "t" and starts its first run.
  void begin(const Schedule& schedule) {
    agenda.add({comparison(schedule)});
    ASSERT_EQ(start_next(), Request::scheduled);
  }

  // Moves the clock to what is due next, and starts it.
  Request start_next() {
    clock.set(std::max(clock.now(), agenda.next_due().value()));
    return agenda.take_due().at(0).request;
  }

  [[nodiscard]] Duration elapsed() const { return clock.now() - kStart; }

  FakeClock clock;
  Agenda agenda{clock};
};

TEST_F(AgendaTest, ATakeoverKeepsTheOthersNextRunAndLooksAtSuspectsAtOnce) {
  agenda.add({comparison(1h)});
  agenda.take_over("t", kStart + 24h, false);
  EXPECT_EQ(agenda.next_due(), kStart + 1h);
  agenda.take_over("t", kStart + 20min, true);
  EXPECT_EQ(start_next(), Request::follow_up);
  EXPECT_EQ(elapsed(), 0s);
  EXPECT_TRUE(agenda.is_busy("t"));
  agenda.finish("t", {});
  EXPECT_FALSE(agenda.is_busy("t"));
  EXPECT_EQ(start_next(), Request::scheduled);
  EXPECT_EQ(elapsed(), 20min);
}

TEST_F(AgendaTest, AnIntervalRunsAtStartAndKeepsItsPhase) {
  begin(Duration(1min));
  EXPECT_EQ(elapsed(), 0s);
  clock.advance(7s);
  agenda.finish("t", {});
  EXPECT_THAT(agenda.take_due(), IsEmpty());
  EXPECT_EQ(start_next(), Request::scheduled);
  EXPECT_EQ(elapsed(), 1min);
}

TEST_F(AgendaTest, NeverOverlapsAndMergesMissedRuns) {
  begin(Duration(1min));
  clock.advance(10min + 30s);
  agenda.request_sweep("t");
  EXPECT_THAT(agenda.take_due(), IsEmpty());
  agenda.finish("t", {});
  EXPECT_THAT(agenda.take_due(), ElementsAre(Agenda::Due{"t", Request::sweep}));
  agenda.finish("t", {});
  EXPECT_EQ(agenda.next_due(), kStart + 11min);
}

TEST_F(AgendaTest, SpreadsManyStartsOverThePeriod) {
  std::vector<ComparisonConfig> many;
  many.reserve(1000);
  for (int i = 0; i < 1000; ++i) many.push_back(comparison(Duration(10s), std::to_string(i)));
  agenda.add(many);
  clock.advance(999ms);
  for (int second = 0; second < 10; ++second, clock.advance(1s)) EXPECT_EQ(agenda.take_due().size(), 100);
}

TEST_F(AgendaTest, AHandfulAllStartWithinASecond) {
  for (const char* name : {"a", "b"}) agenda.add({comparison(Duration(24h), name)});
  agenda.add({comparison({}, "c"), comparison({}, "d"), comparison(Duration(24h), "e")});
  clock.advance(1s);
  EXPECT_EQ(agenda.take_due().size(), 5);
}

TEST_F(AgendaTest, CronWaitsForItsTimeAndFollowsDaylightSaving) {
  begin(Cron("0 9 * * *", "Europe/Berlin"));
  EXPECT_EQ(elapsed(), 8h);
  for (const auto expected : {24h + 8h, 48h + 7h}) {
    agenda.finish("t", {});
    start_next();
    EXPECT_EQ(elapsed(), expected);
  }
}

TEST_F(AgendaTest, TheDefaultPeriodDependsOnTheWatermarksIndex) {
  begin({});
  clock.advance(10s);
  agenda.finish("t", {.has_indexed_watermark = false});
  start_next();
  EXPECT_EQ(elapsed(), 1h);
  agenda.finish("t", {.has_indexed_watermark = true});
  EXPECT_EQ(agenda.next_run("t"), kStart + 1h + 5min);
}

TEST_F(AgendaTest, WithNoScheduleAFailureIsTriedAgainWithinFiveMinutes) {
  begin({});
  EXPECT_EQ(agenda.finish("t", {.failure = ErrorKind::permission}), std::nullopt);
  EXPECT_EQ(agenda.next_due(), kStart + 5min);
}

TEST_F(AgendaTest, TransientFailuresBackOffUntilTheRetriesAreSpent) {
  begin(Duration(1s));
  for (const auto delay : {1s, 2s, 4s}) {
    EXPECT_EQ(agenda.finish("t", {.failure = ErrorKind::connection}), delay);
    EXPECT_EQ(agenda.next_due(), clock.now() + delay);
    EXPECT_EQ(start_next(), Request::scheduled);
  }
  EXPECT_EQ(agenda.finish("t", {.failure = ErrorKind::connection}), std::nullopt);
  start_next();
  EXPECT_EQ(agenda.finish("t", {.failure = ErrorKind::locked}), 1s);
}

TEST_F(AgendaTest, ARetryRepeatsTheRequest) {
  agenda.add({comparison(Cron("0 9 * * *", "UTC"))});
  agenda.request_sweep("t");
  EXPECT_EQ(start_next(), Request::sweep);
  agenda.finish("t", {.failure = ErrorKind::locked});
  EXPECT_EQ(start_next(), Request::sweep);
  EXPECT_EQ(elapsed(), 1s);
}

TEST_F(AgendaTest, AFollowUpComesBetweenRunsAndLeavesTheScheduleAlone) {
  begin({});
  agenda.finish("t", {.next_look = kStart + 20s});
  EXPECT_EQ(agenda.next_run("t"), kStart + 1h);
  EXPECT_EQ(start_next(), Request::follow_up);
  EXPECT_EQ(elapsed(), 20s);
  agenda.finish("t", {.next_look = kStart + 2h});
  EXPECT_EQ(start_next(), Request::scheduled);
  EXPECT_EQ(elapsed(), 1h);
}

TEST_F(AgendaTest, APauseHoldsBackRunsAndFollowUpsUntilItEnds) {
  begin(Duration(1min));
  agenda.finish("t", {.next_look = kStart + 5s});
  agenda.pause_until("t", kStart + 1h);
  EXPECT_EQ(agenda.next_run("t"), kStart + 1h);
  EXPECT_EQ(start_next(), Request::scheduled);
  EXPECT_EQ(elapsed(), 1h);
}

TEST_F(AgendaTest, ACheckThatAPauseCancelledRunsOnResume) {
  begin(Duration(24h));
  agenda.pause_until("t", kStart + 1h);
  agenda.abandon("t");
  clock.advance(1min);
  EXPECT_THAT(agenda.take_due(), IsEmpty());
  agenda.pause_until("t", {});
  EXPECT_THAT(agenda.take_due(), ElementsAre(Agenda::Due{"t", Request::scheduled}));
}

TEST_F(AgendaTest, AChangedComparisonWaitsForItsRunningCheck) {
  begin(Duration(24h));
  agenda.add({comparison(Duration(1min))});
  EXPECT_THAT(agenda.take_due(), IsEmpty());
  agenda.abandon("t");
  EXPECT_EQ(agenda.take_due().size(), 1);
  agenda.finish("t", {});
  EXPECT_EQ(agenda.next_due(), kStart + 1min);
}

TEST_F(AgendaTest, ARemovedComparisonIsNeverDue) {
  agenda.add({comparison(Duration(1s))});
  agenda.remove("t");
  EXPECT_EQ(agenda.next_due(), std::nullopt);
}

TEST_F(AgendaTest, SettingTheClockBackDoesNotStallAnInterval) {
  begin(Duration(1min));
  agenda.finish("t", {});
  clock.set(kStart - 24h);
  EXPECT_THAT(agenda.take_due(), IsEmpty());
  EXPECT_EQ(agenda.next_due(), clock.now() + 1min);
}

TEST(StaleAfter, IsThreeOfTheLongerPeriodPlusGrace) {
  ComparisonConfig config = comparison(Duration(1min));
  config.spec.grace = 15min;
  EXPECT_EQ(stale_after(config, kStart), 3h + 15min);
  config.schedule = Duration(2h);
  EXPECT_EQ(stale_after(config, kStart), 6h + 15min);
}

TEST(StaleAfter, TakesTheLongestGapOfACronLine) {
  EXPECT_EQ(stale_after(comparison(Cron("0 9 * * 1-5", "UTC")), kStart + 96h), 3 * 72h);
  EXPECT_EQ(stale_after(comparison(Cron("* * * * *", "UTC")), kStart), 3h);
}

TEST(InheritedRun, ACronLineOwesAFiringThatItsHolderMissed) {
  const Cron nightly("0 2 * * *", "UTC");
  EXPECT_EQ(inherited_run(nightly, kStart, {}, std::nullopt), kStart + 2h);
  EXPECT_EQ(inherited_run(nightly, kStart, kStart - 46h, kStart - 22h), kStart + 2h);
  EXPECT_EQ(inherited_run(nightly, kStart, kStart + 2h, kStart + 26h), kStart + 26h);
}

TEST(InheritedRun, AnIntervalKeepsItsPlaceOnlyIfItRanSinceTheStart) {
  EXPECT_EQ(inherited_run(Duration(1h), kStart, kStart - 1min, kStart + 59min), std::nullopt);
  EXPECT_EQ(inherited_run(Duration(1h), kStart, kStart + 1min, kStart + 61min), kStart + 61min);
}

}  // namespace
}  // namespace driftd
