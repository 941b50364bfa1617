#include "daemon/history/streak.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "connectors/history/open.h"
#include "tests/support/results.h"
#include "tests/support/temp_dir.h"

namespace driftd {
namespace {

using namespace sample;
using testing::HasSubstr;

// A run at `second` that rests on the sweep of `swept`.
CheckResult after_sweep(int swept, int second, Mode mode = Mode::incremental, State state = State::in_sync) {
  CheckResult result = in_state(state, second);
  result.mode = mode;
  result.verified_through = at(swept);
  return result;
}

struct CleanSweeps : testing::Test {
  void record(const std::vector<CheckResult>& results, const std::string& definition = "d") {
    HistoryBatch batch{.writer = "test"};
    for (const CheckResult& result : results) batch.findings.push_back({++sequence, shared(result), true, definition});
    store->write(batch, {});
    latest = results.back();
  }

  CleanStreak streak(StreakTerms terms) const {
    terms.definition = "d";
    return clean_streak(*store, "orders", latest, terms);
  }

  TempDir folder;
  std::unique_ptr<HistoryStore> store =
      history_opener({.driver = Driver::sqlite, .settings = {{"path", folder.path() / "h.db"}}})({});
  std::optional<CheckResult> latest;
  std::int64_t sequence = 0;
};

TEST_F(CleanSweeps, NeitherNothingNorSamplesNorIncrementalRunsCount) {
  EXPECT_THAT(streak({}).obstacle, HasSubstr("no full sweep"));
  record({{.comparison = "orders", .state = State::in_sync, .mode = Mode::sample, .started_at = at(0)}});
  EXPECT_THAT(streak({}).obstacle, HasSubstr("no full sweep"));
  record({in_sync(1), after_sweep(1, 2), after_sweep(1, 3, Mode::sample), after_sweep(1, 4, Mode::full)});
  EXPECT_EQ(streak({}).obstacle, "");
  EXPECT_EQ(streak({2}).sweeps, 1);
  EXPECT_NE(streak({2}).obstacle, "");
}

TEST_F(CleanSweeps, DriftAnErrorOrLagInAnyRunStartsTheCountAgain) {
  int second = 0;
  for (const State state : {State::drift, State::error, State::lagging}) {
    second += 10;
    CheckResult bad = state == State::drift ? missing({1}, second + 1) : in_state(state, second + 1);
    bad.mode = Mode::incremental;
    record({in_sync(second), bad});
    EXPECT_EQ(streak({}).sweeps, 0);
    record({after_sweep(second, second + 2)});
    EXPECT_EQ(streak({}).sweeps, 0);
    EXPECT_NE(streak({}).obstacle, "");
    record({in_sync(second + 3), in_sync(second + 4)});
    EXPECT_EQ(streak({2}).obstacle, "");
    EXPECT_EQ(streak({3}).sweeps, 2);
  }
}

TEST_F(CleanSweeps, ASweepCountsOnceItsSuspectsHaveCleared) {
  record({in_sync(1), after_sweep(1, 2, Mode::full, State::pending)});
  EXPECT_THAT(streak({}).obstacle, HasSubstr("await"));
  record({after_sweep(2, 3, Mode::full)});
  EXPECT_EQ(streak({2}).obstacle, "");
  EXPECT_EQ(streak({2}).verified_through, at(2));
}

TEST_F(CleanSweeps, ToleratedDriftIsCleanOnlyOnRequestAndWhileItIsTolerated) {
  CheckResult tolerated = in_sync(1);
  tolerated.drift[DriftKind::changed] = tolerated.drift_tolerated = 2;
  record({tolerated});
  EXPECT_THAT(streak({}).obstacle, HasSubstr("2 tolerated"));
  EXPECT_EQ(streak({.allows_tolerated = true}).obstacle, "");
  latest->drift_tolerated = 0;
  EXPECT_THAT(streak({.allows_tolerated = true}).obstacle, HasSubstr("found drift"));
}

TEST_F(CleanSweeps, OnlyFreshSweepsOfThisConfigurationCount) {
  record({in_sync(1)});
  record({in_sync(2)}, "other");
  record({after_sweep(1, 3), in_sync(4), in_sync(5)});
  EXPECT_THAT(streak({3}).obstacle, HasSubstr("another configuration"));
  EXPECT_EQ(streak({.sweeps = 2, .since = at(5)}).sweeps, 1);
  EXPECT_EQ(streak({.sweeps = 2, .stale_before = at(5)}).obstacle, "");
  EXPECT_THAT(streak({.sweeps = 2, .stale_before = at(6)}).obstacle, HasSubstr("stale"));
}

TEST_F(CleanSweeps, LooksPastThousandsOfIncrementalRuns) {
  std::vector runs{in_sync(0), missing({1}, 1)};
  for (int second = 2; second < 2100; ++second) runs.push_back(after_sweep(0, second));
  record(runs);
  EXPECT_THAT(streak({}).obstacle, HasSubstr("1 missing"));
}

}  // namespace
}  // namespace driftd
