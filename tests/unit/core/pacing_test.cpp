#include "core/pacing.h"

#include <gtest/gtest.h>

namespace driftd {
namespace {

using namespace std::chrono_literals;

constexpr Instant kMidnight = std::chrono::sys_days(2026y / 3 / 28);

TEST(LoadBudget, AllowsOneBurstHoweverLongItRestedAndThenKeepsToItsDuty) {
  LoadBudget budget(0.25);
  budget.charge(LoadBudget::kBurst + LoadBudget::kFreePerQuery, kMidnight);
  EXPECT_EQ(budget.ready_at(kMidnight), kMidnight);
  budget.charge(1s + LoadBudget::kFreePerQuery, kMidnight);
  EXPECT_EQ(budget.ready_at(kMidnight + 1s), kMidnight + 4s);
  EXPECT_EQ(budget.ready_at(kMidnight + 9s), kMidnight + 9s);
}

TEST(LoadBudget, NeverWaitsAtFullDuty) {
  LoadBudget budget(1);
  budget.charge(1h, kMidnight);
  EXPECT_EQ(budget.ready_at(kMidnight), kMidnight);
}

TEST(Windows, RunPastMidnightAndExcludeTheirEnd) {
  const std::vector<DailyWindow> windows{{22h, 2h}, {12h, 13h}};
  EXPECT_EQ(next_open({}, kMidnight), kMidnight);
  EXPECT_EQ(next_open(windows, kMidnight + 1h), kMidnight + 1h);
  EXPECT_EQ(next_open(windows, kMidnight + 2h), kMidnight + 12h);
  EXPECT_EQ(next_open(windows, kMidnight + 13h), kMidnight + 22h);
}

TEST(Windows, FollowTheirZoneIntoSummerTime) {
  const std::vector<DailyWindow> windows{{4h, 5h, "Europe/Berlin"}};
  EXPECT_EQ(next_open(windows, kMidnight), kMidnight + 3h);
  EXPECT_EQ(next_open(windows, kMidnight + 12h), kMidnight + 26h);
}

}  // namespace
}  // namespace driftd
