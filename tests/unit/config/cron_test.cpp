#include "config/cron.h"

#include <fmt/chrono.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <vector>

#include "core/error.h"

namespace driftd {
namespace {

using namespace std::chrono_literals;
using std::chrono::sys_days;
using testing::ElementsAre;

// In UTC.
std::vector<std::string> next_three(std::string_view line, Instant after, const std::string& zone = "UTC") {
  const Cron cron(line, zone);
  std::vector<std::string> firings(3);
  for (std::string& firing : firings) {
    after = cron.next_after(after);
    firing = fmt::format("{:%F %R}", after);
  }
  return firings;
}

constexpr sys_days thursday = 2026y / 1 / 1;
constexpr sys_days berlin_skips = 2026y / 3 / 29;     // At 01:00 UTC, from 02:00 to 03:00.
constexpr sys_days berlin_repeats = 2026y / 10 / 25;  // At 01:00 UTC, from 03:00 to 02:00.

TEST(Cron, FiresStrictlyAfterTheGivenTime) {
  const Cron cron("* * * * *", "UTC");
  EXPECT_EQ(cron.next_after(thursday), thursday + 1min);
  EXPECT_EQ(cron.next_after(thursday - 1us), thursday);
}

TEST(Cron, ReadsListsRangesStepsAndNames) {
  EXPECT_THAT(next_three("*/25 * * * *", thursday),
              ElementsAre("2026-01-01 00:25", "2026-01-01 00:50", "2026-01-01 01:00"));
  EXPECT_THAT(next_three("5,50/9 8-20/12 * * *", thursday + 9h),
              ElementsAre("2026-01-01 20:05", "2026-01-01 20:50", "2026-01-01 20:59"));
  EXPECT_THAT(next_three("0 0 * FEB Sat-Sun", thursday),
              ElementsAre("2026-02-01 00:00", "2026-02-07 00:00", "2026-02-08 00:00"));
  EXPECT_EQ(Cron(" 0\t0 *  * 7", "UTC"), Cron("@weekly", "UTC"));
}

TEST(Cron, EitherDayFieldIsEnoughWhenBothAreRestricted) {
  EXPECT_THAT(next_three("0 0 13 * fri", thursday),
              ElementsAre("2026-01-02 00:00", "2026-01-09 00:00", "2026-01-13 00:00"));
  EXPECT_THAT(next_three("0 0 */2 * fri", thursday),
              ElementsAre("2026-01-09 00:00", "2026-01-23 00:00", "2026-02-13 00:00"));
}

TEST(Cron, WaitsForALeapDayAcrossClockChanges) {
  EXPECT_THAT(next_three("0 12 29 2 *", thursday, "Europe/Berlin"),
              ElementsAre("2028-02-29 11:00", "2032-02-29 11:00", "2036-02-29 11:00"));
}

TEST(Cron, SkippedTimesFireOnceAtTheChange) {
  const auto expected = ElementsAre("2026-03-29 01:00", "2026-03-30 00:15", "2026-03-30 00:45");
  EXPECT_THAT(next_three("15,45 2 * * *", berlin_skips, "Europe/Berlin"), expected);
  EXPECT_THAT(next_three("15,45 2 * * *", berlin_skips + 1h - 1us, "Europe/Berlin"), expected);
}

TEST(Cron, RepeatedTimesFireOnce) {
  EXPECT_THAT(next_three("30 2 * * *", berlin_repeats, "Europe/Berlin"),
              ElementsAre("2026-10-25 00:30", "2026-10-26 01:30", "2026-10-27 01:30"));
  EXPECT_EQ(next_three("30 2 * * *", berlin_repeats + 70min, "Europe/Berlin")[0], "2026-10-26 01:30");
}

TEST(Cron, AnHourlyLineStaysEvenlySpaced) {
  EXPECT_THAT(next_three("30 * * * *", berlin_skips, "Europe/Berlin"),
              ElementsAre("2026-03-29 00:30", "2026-03-29 01:30", "2026-03-29 02:30"));
  EXPECT_THAT(next_three("30 * * * *", berlin_repeats, "Europe/Berlin"),
              ElementsAre("2026-10-25 00:30", "2026-10-25 01:30", "2026-10-25 02:30"));
}

TEST(Cron, ADailyLineFiresOnceEachDayInZonesWithOddChanges) {
  for (const char* name : {"Australia/Lord_Howe", "America/Santiago", "Africa/Casablanca", "Antarctica/Troll"}) {
    const auto* zone = std::chrono::locate_zone(name);
    for (const char* line : {"15 0 * * *", "45 1 * * *", "15 2 * * *", "30 23 * * *"}) {
      const Cron cron(line, name);
      Instant time = cron.next_after(thursday);
      for (int day = 0; day < 366; ++day) {
        const auto today = std::chrono::floor<std::chrono::days>(zone->to_local(time));
        time = cron.next_after(time);
        ASSERT_EQ(std::chrono::floor<std::chrono::days>(zone->to_local(time)), today + 24h) << name << " " << line;
      }
    }
  }
}

TEST(Cron, NamesWhatIsWrong) {
  const std::pair<const char*, const char*> cases[] = {
      {"* * * *", "five fields"},   {"0 * * * * *", "five fields"}, {"@reboot", "five fields"},
      {"* 24 * * *", "hour"},       {"* * 0 * *", "day of month"},  {"* * * foo *", "month"},
      {"* * * * 8", "day of week"}, {"*/0 * * * *", "step"},        {"*/90 * * * *", "step"},
      {"1,,2 * * * *", "minute"},   {"9-1 * * * *", "backwards"},   {"0 0 30 2 *", "never fires"}};
  for (const auto& [line, cause] : cases) {
    EXPECT_THAT([&] { return Cron(line, "UTC"); }, testing::ThrowsMessage<Error>(testing::HasSubstr(cause))) << line;
  }
  EXPECT_THROW(Cron("* * * * *", "Mars/Olympus"), Error);
}

}  // namespace
}  // namespace driftd
