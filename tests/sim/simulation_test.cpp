#include <gtest/gtest.h>

#include "tests/sim/watcher.h"

namespace driftd::sim {
namespace {

using namespace std::chrono_literals;

constexpr Duration kGrace = 40s;
constexpr Duration kMaxLag = 60s;
constexpr Duration kFullSweep = 2min;

// The seed chooses the evidence, and then the worst lag under which that evidence promises no false alarm.
class Simulation : public testing::TestWithParam<std::uint64_t> {
 protected:
  [[nodiscard]] static bool bit(unsigned index) { return ((GetParam() >> index) & 1U) != 0; }

  [[nodiscard]] static bool overflows() { return GetParam() % 3 == 0; }

  static Habits habits() {
    const auto fence = static_cast<FenceStrength>(GetParam() % 4);
    return {.fence = fence,
            .source_versions = bit(2),
            .copy_versions = bit(3),
            .most_lag = bit(5) ? kGrace * 9 / 10 : 2s,
            .longest_stall = fence == FenceStrength::none ? 0s : 3 * kMaxLag,
            .failure_rate = 0.002};
  }

  static ComparisonSpec comparison() {
    return {.name = "sim",
            .compare_columns = bit(6) ? std::optional(std::vector<std::string>{"counter", "label"}) : std::nullopt,
            .watermark_column = bit(4) ? "updated_at" : "",
            .grace = bit(4) ? kGrace : 0s,
            .max_lag = kMaxLag,
            .full_sweep = kFullSweep,
            .leaf_size = bit(7) ? 1U : 5000U,
            .max_drift_keys = 12};
  }

  Simulation() {
    watcher.options.max_suspects = overflows() ? 12 : 1000;
    watcher.restarts = true;
    watcher.on_result = [this](const CheckResult& result) { audit(result); };
  }

  void audit(const CheckResult& result) {
    ASSERT_TRUE(!result.error || result.error->kind == ErrorKind::connection) << result.error->message;
    const Drift found = drift_of(result);
    EXPECT_LE(result.drift.total(), planted.size()) << "a false alarm";
    for (const auto& entry : found) EXPECT_TRUE(planted.contains(entry.first)) << "a false alarm for " << entry.first;
    if (repairing) return;
    for (const auto& entry : reported) EXPECT_TRUE(found.contains(entry.first)) << "forgot " << entry.first;
    reported = found;
    if (!planted.empty() && result.verified_through > planted_at) {
      EXPECT_TRUE(found.contains("1") && found.contains("2") && found.contains("-3")) << "verified without evidence";
    }
  }

  void plant() {
    world.copy.erase(1);
    world.copy.at(2).label = -1;
    world.copy[-3] = world.copy.at(3);
    world.lost_rows = {World::kFirstHot, World::kFirstHot + 1};
    world.copy.erase(World::kFirstHot + 1);
    world.lost_labels = {World::kFirstHot + 2};
    planted = {{"1", DriftKind::missing},  {"2", DriftKind::changed},  {"-3", DriftKind::extra},
               {"60", DriftKind::changed}, {"61", DriftKind::missing}, {"62", DriftKind::changed}};
    planted_at = world.clock.now();
  }

  void settle(Duration lag) {
    world.habits.longest_stall = 0s;
    world.habits.most_lag = lag;
    world.stall_until({});
    world.advance_to(world.clock.now() + kGrace);
  }

  World world{GetParam(), habits()};
  Watcher watcher{world, comparison()};
  Drift planted;
  Drift reported;
  Instant planted_at;
  bool repairing = false;
};

TEST_P(Simulation, ReportsPlantedDriftAndNothingElse) {
  watcher.watch(10min);
  plant();
  watcher.watch(2min);

  // The bound is one sweep period and the wait. Keys that overflow take a second turn of each.
  settle(2s);
  watcher.watch((kFullSweep + watcher.schedule + kMaxLag) * (overflows() ? 2 : 1));
  EXPECT_EQ(drift_of(watcher.latest), planted);

  repairing = true;
  for (const auto& entry : planted) world.repair(std::stoll(entry.first));
  watcher.watch(2 * kMaxLag);
  planted.clear();
  watcher.watch(kFullSweep);

  world.habits = {.fence = world.habits.fence, .source_versions = bit(2), .copy_versions = bit(3), .writes = false};
  const Instant quiet_since = world.clock.now();
  watcher.watch(kFullSweep + kMaxLag);
  EXPECT_EQ(watcher.latest.state, State::in_sync);
  EXPECT_GE(watcher.latest.verified_through, quiet_since);
}

TEST_P(Simulation, OneRunFindsTheDriftOfSteadyRowsAndNothingElse) {
  watcher.options.unattended = false;
  watcher.spec.max_lag = 1h;
  world.habits.failure_rate = 0;
  // One recheck cannot tell a row that changed back from a steady one, unless the source has versions.
  world.habits.source_versions = world.habits.source_versions || world.habits.fence < FenceStrength::ordered;
  world.advance_to(world.clock.now() + 5min);
  EXPECT_EQ(watcher.check(Request::sweep)->state, State::in_sync);
  plant();
  EXPECT_EQ(watcher.check(Request::sweep)->state, State::drift);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Simulation, testing::Range<std::uint64_t>(0, 384));

}  // namespace
}  // namespace driftd::sim
