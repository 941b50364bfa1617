// Single promises of an unattended comparison, each in a world where nothing else happens.
#include <gmock/gmock.h>

#include "tests/sim/watcher.h"

namespace driftd::sim {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

class Rules : public testing::Test {
 protected:
  void update(std::int64_t key, Duration age = {}) {
    world.write(key, Record{.counter = world.source.at(key).counter + 1, .updated_at = world.clock.now() - age});
  }
  void update_all() {
    for (std::int64_t key = 0; key < World::kKeys; ++key) update(key, 24h);
  }
  [[nodiscard]] State state_after(Duration period) {
    watcher.watch(period);
    return watcher.latest.state;
  }
  void keep_few_suspects() { watcher.spec.max_drift_keys = watcher.options.max_suspects = 5; }

  World world{1, {.writes = false}};
  Watcher watcher{world, {.name = "rules", .max_lag = 10min}};
};

TEST_F(Rules, AnUnfencedSuspectWaitsMaxLagFromItsFirstSightingEvenAcrossARestart) {
  world.copy.erase(1);
  EXPECT_EQ(state_after(9min), State::pending);
  EXPECT_EQ(watcher.latest.verified_through, std::nullopt);
  watcher.restart();
  EXPECT_EQ(state_after(50s), State::pending);
  EXPECT_EQ(state_after(20s), State::drift);
}

TEST_F(Rules, AnExactFenceLeavesNothingToWaitFor) {
  world.habits.fence = FenceStrength::exact;
  world.copy.erase(1);
  EXPECT_EQ(watcher.check(Request::scheduled)->state, State::drift);
}

TEST_F(Rules, ALaggingBulkUpdateIsNeitherDriftNorInSync) {
  world.habits.fence = FenceStrength::exact;
  keep_few_suspects();
  world.stall_until(world.clock.now() + 20min);
  update_all();
  EXPECT_EQ(state_after(9min), State::pending);
  EXPECT_EQ(watcher.latest.rows_pending, World::kKeys);
  EXPECT_EQ(state_after(2min), State::lagging);
  EXPECT_GE(watcher.latest.replication_lag, 10min);
  EXPECT_EQ(state_after(10min), State::in_sync);
}

TEST_F(Rules, DriftPastTheTrackedKeysIsCountedKeptAndCleared) {
  keep_few_suspects();
  watcher.spec.watermark_column = "updated_at";
  world.copy.clear();
  EXPECT_EQ(state_after(12min), State::drift);
  watcher.on_result = [](const CheckResult& result) { EXPECT_EQ(result.drift[DriftKind::missing], World::kKeys); };
  watcher.restart();
  watcher.watch(2h);
  watcher.on_result = [](const CheckResult&) {};
  update_all();
  EXPECT_EQ(state_after(2min), State::in_sync);
}

TEST_F(Rules, AnIncrementalRunReadsOnlyRecentRowsAndLeavesVerifiedThrough) {
  watcher.spec.watermark_column = "updated_at";
  const auto swept = watcher.check(Request::scheduled)->verified_through;
  world.advance_to(world.clock.now() + 10min);
  update(1);
  world.copy.erase(2);
  world.rows_read = 0;
  const auto result = watcher.check(Request::scheduled);
  EXPECT_EQ(result->mode, Mode::incremental);
  EXPECT_EQ(result->verified_through, swept);
  EXPECT_EQ(world.rows_read, 2);
}

TEST_F(Rules, AnIncrementalRunFindsALateCommitAndNeverClearsWhatItDidNotScan) {
  watcher.spec.watermark_column = "updated_at";
  watcher.spec.grace = 1min;
  world.copy.erase(1);
  EXPECT_EQ(state_after(10min), State::drift);
  world.lost_rows = {2};
  update(2, 4min);
  watcher.watch(2min);
  EXPECT_EQ(watcher.latest.mode, Mode::incremental);
  EXPECT_EQ(drift_of(watcher.latest), (Drift{{"1", DriftKind::missing}, {"2", DriftKind::changed}}));
}

TEST_F(Rules, ASweepGoesOnAfterARestartAndVouchesForItsStart) {
  ASSERT_FALSE(watcher.check(Request::scheduled, 4));
  const Instant crashed = world.clock.now();
  world.advance_to(crashed + 5min);
  watcher.restart();
  const auto result = watcher.check(Request::scheduled);
  EXPECT_EQ(result->state, State::in_sync);
  EXPECT_EQ(result->rows_checked, World::kKeys);
  EXPECT_EQ(world.rows_read, 2 * World::kKeys);
  EXPECT_LT(result->verified_through, crashed);
}

TEST_F(Rules, ARowThatMovesBehindTheSweepIsStillLookedAt) {
  world.source.at(1).page = World::kPages - 1;
  world.copy.erase(1);
  ASSERT_FALSE(watcher.check(Request::scheduled, 4));
  update(1);
  world.source.at(1).page = 0;
  world.lost_rows = {1};
  EXPECT_EQ(watcher.check(Request::scheduled)->rows_pending, 1);
}

TEST_F(Rules, ALongSweepMakesWayForTheSuspects) {
  world.copy.erase(1);
  EXPECT_EQ(state_after(11min), State::drift);
  const auto verified = watcher.latest.verified_through;
  world.repair(1);
  world.rest = 3min;
  EXPECT_EQ(watcher.check(Request::scheduled)->state, State::in_sync);
  EXPECT_EQ(watcher.latest.verified_through, verified);
  watcher.watch(1h);
  EXPECT_GT(watcher.latest.verified_through, verified);
}

TEST_F(Rules, OneWriteDoesNotMakeAMissingRowHot) {
  world.copy.erase(1);
  world.lost_rows = {1};
  EXPECT_EQ(state_after(1min), State::pending);
  update(1);
  watcher.on_result = [](const CheckResult& result) { EXPECT_NE(result.state, State::in_sync); };
  EXPECT_EQ(state_after(11min), State::drift);
}

TEST_F(Rules, AWrongRowStaysReportedWhileBothSidesChange) {
  world.copy.at(1).counter = 1000;
  world.lost_rows = {1};
  EXPECT_EQ(state_after(11min), State::drift);
  for (int round = 0; round < 10; ++round) {
    update(1);
    ++world.copy.at(1).counter;
    EXPECT_EQ(state_after(watcher.schedule), State::drift);
  }
}

TEST_F(Rules, AnOverdueFenceIsLaggingThoughNoRunSeesADifference) {
  world.habits.fence = FenceStrength::exact;
  watcher.spec.watermark_column = "updated_at";
  EXPECT_EQ(state_after(1min), State::in_sync);
  world.stall_until(world.clock.now() + 20min);
  world.write(1, std::nullopt);
  EXPECT_EQ(state_after(11min), State::lagging);
  EXPECT_EQ(state_after(10min), State::in_sync);
}

TEST_F(Rules, AChangeOfColumnsDiscardsTheCheckpoint) {
  ASSERT_FALSE(watcher.check(Request::scheduled, 4));
  const Instant changed = world.clock.now();
  watcher.spec.exclude_columns = {"updated_at"};
  EXPECT_GT(watcher.check(Request::scheduled)->verified_through, changed);
}

TEST_F(Rules, ASweepWaitsForItsWindow) {
  const Instant midnight = world.clock.now();
  world.sweep_windows = {{.begin = 130min, .end = 135min}};
  watcher.schedule = 1h;
  EXPECT_EQ(state_after(129min), State::pending);
  EXPECT_EQ(world.rows_read, 0);
  EXPECT_EQ(state_after(5h), State::in_sync);
  EXPECT_GE(watcher.latest.verified_through, midnight + 130min);
  EXPECT_LE(watcher.latest.verified_through, midnight + 135min);
}

TEST_F(Rules, ASweepSlowsDownWhileTheCopyIsFarBehind) {
  world.habits.fence = FenceStrength::exact;
  watcher.options.chunk_duration = 500ms;
  world.stall_until(world.clock.now() + 1h);
  update(1);
  EXPECT_LT(watcher.check(Request::sweep)->duration, 10s);
  world.advance_to(world.clock.now() + 5min);
  EXPECT_GT(watcher.check(Request::sweep)->duration, 10s);
}

TEST_F(Rules, EveryRowInFlightIsNoVerdict) {
  watcher.spec.watermark_column = "updated_at";
  watcher.spec.grace = 5min;
  for (std::int64_t key = 0; key < World::kKeys; ++key) update(key);
  EXPECT_EQ(state_after(4min), State::pending);
  EXPECT_EQ(state_after(2min), State::in_sync);
}

TEST_F(Rules, HiddenKeysAreNeitherShownNorSavedAndOutlastARestart) {
  watcher.spec.show_keys = false;
  world.copy[7654321] = {};
  EXPECT_EQ(state_after(11min), State::drift);
  const Drift before = drift_of(watcher.latest);
  EXPECT_FALSE(before.contains("7654321"));
  EXPECT_THAT(watcher.saved(), Not(HasSubstr("37363534333231")));
  watcher.restart();
  EXPECT_EQ(drift_of(watcher.check(Request::scheduled).value()), before);
  world.copy.erase(7654321);
  watcher.restart();
  EXPECT_EQ(watcher.check(Request::scheduled)->state, State::in_sync);
}

TEST_F(Rules, AFailedCheckKeepsTheKnownDrift) {
  world.copy.erase(1);
  EXPECT_EQ(state_after(11min), State::drift);
  world.habits.failure_rate = 1;
  EXPECT_EQ(state_after(1min), State::error);
  EXPECT_EQ(watcher.latest.drift.total(), 1);
}

TEST_F(Rules, OneRunGivesUpAtMaxLag) {
  world.habits.fence = FenceStrength::exact;
  watcher.options.unattended = false;
  world.stall_until(world.clock.now() + 1h);
  update(1);
  const auto result = watcher.check(Request::sweep);
  EXPECT_EQ(result->state, State::lagging);
  EXPECT_EQ(result->drift.total(), 0);
  EXPECT_GE(result->duration, 10min);
  EXPECT_LT(result->duration, 11min);
}

}  // namespace
}  // namespace driftd::sim
