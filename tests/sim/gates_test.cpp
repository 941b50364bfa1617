// Explanations and gates over time: through lag, restarts and repairs.
#include <gmock/gmock.h>

#include "core/confirm/review.h"
#include "core/result_json.h"
#include "tests/sim/watcher.h"

namespace driftd::sim {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;

class Gating : public testing::Test {
 protected:
  [[nodiscard]] State state_after(Duration period) {
    watcher.watch(period);
    return watcher.latest.state;
  }
  void spoil_labels(std::int64_t first, std::int64_t last) {
    for (std::int64_t key = first; key <= last; ++key) world.copy.at(key).label = -1;
  }
  void count_up(std::int64_t key) {
    Record record = world.source.at(key);
    ++record.counter;
    world.write(key, record);
  }
  void acknowledge(Duration period) {
    for (const DriftKey& key : watcher.latest.drift_keys)
      watcher.options.acks.push_back({.print = key.print, .expires_at = world.clock.now() + period});
  }
  void keep_few_suspects() { watcher.spec.max_drift_keys = watcher.options.max_suspects = 1; }
  void forbid_drift() {
    watcher.on_result = [](const CheckResult& result) { EXPECT_NE(result.state, State::drift); };
  }
  void allow_drift() {
    watcher.on_result = [](const CheckResult&) {};
  }

  World world{1, {.writes = false}};
  Watcher watcher{world, {.name = "gates", .max_lag = 10min}};
};

TEST_F(Gating, AnExplanationOutlastsARestartAndAFailureAndClearsWithTheDrift) {
  keep_few_suspects();
  spoil_labels(1, 9);
  for (std::int64_t key = 30; key < 45; ++key) world.copy.erase(key);
  ASSERT_EQ(state_after(12min), State::drift);
  const Explanation before = watcher.latest.explanation;
  EXPECT_THAT(before.drift_by_column, ElementsAre(Pair("label", 9)));
  EXPECT_EQ(std::tie(before.causes.at(0).rows, before.causes.at(0).range), std::tuple(15U, "from 30 to 44"));

  watcher.restart();
  world.habits.failure_rate = 1;
  EXPECT_EQ(watcher.check(Request::scheduled)->explanation, before);
  world.habits.failure_rate = 0;
  EXPECT_EQ(watcher.check(Request::scheduled)->explanation.drift_by_column, before.drift_by_column);

  world.copy = world.source;
  EXPECT_EQ(state_after(2min), State::in_sync);
  EXPECT_EQ(watcher.latest.explanation, Explanation{.key_columns = {"id"}});
}

TEST_F(Gating, ALedgerWithoutFindingsKeepsItsDriftAndGainsThem) {
  constexpr std::string_view kFromFirstRelease =
      R"({"format":1,"ledger":[6772107327192175974,"394333b4f3982339","dcbe48d3bb767c77",[1],true,[[0,0,3,0],true,0],)"
      R"(36,["",[],0,0],[],null,null,[],1767226290010000,1767226290010000,1767226290010000,false,[0,66,6,0,59,5]],)"
      R"("sealed":{},"suspects":{"0231":[2,1767226202291000,true,true,false,0,4,0,[[1,16588927216821736525,)"
      R"(11339581042750059653],[1,4458556379274178590,5243892481155550773]],[11985],[33,1767226202313000,3],)"
      R"([33,1767226202313000,3],[33,1767226202313000,3]],"0232":[2,1767225601561000,true,true,false,0,36,0,)"
      R"([[1,15319319296363861780,5225593976561112860],[1,4458556379274178590,17000047987908636016]],[9169],)"
      R"([1,1767225601594000,35],[1,1767225601594000,35],[1,1767225601594000,35]]}})";
  keep_few_suspects();
  spoil_labels(1, 5);
  world.advance_to(world.clock.now() + 15min);
  watcher.restart(kFromFirstRelease);
  watcher.spec.gates.expected_changes = {"label"};

  const CheckResult first = watcher.check(Request::follow_up).value();
  EXPECT_EQ(std::tuple(first.state, first.drift.total(), first.drift_tolerated), std::tuple(State::drift, 5U, 2U));
  EXPECT_THAT(first.explanation.causes.at(0).detail, HasSubstr("not examined"));
  const CheckResult swept = watcher.check(Request::scheduled).value();
  EXPECT_EQ(swept.drift_tolerated, 5);
  EXPECT_THAT(swept.explanation.drift_by_column, ElementsAre(Pair("label", 5)));
}

TEST_F(Gating, ASavedLedgerHoldsNoValueAndNoHiddenKey) {
  keep_few_suspects();
  watcher.spec.show_values = true;
  for (std::int64_t key = 770'001; key <= 770'020; ++key)
    world.source[key] = {.label = 424'242, .updated_at = Instant()};
  ASSERT_EQ(state_after(12min), State::drift);
  EXPECT_THAT(to_json(watcher.latest), HasSubstr("\"424242\""));
  EXPECT_THAT(watcher.saved(), Not(HasSubstr("424242")));
  EXPECT_THAT(to_summary_json(watcher.latest), Not(testing::ContainsRegex("424242|7700[012][0-9][^0-9+]")));

  watcher.spec.show_keys = watcher.spec.show_values = false;
  world.habits.failure_rate = 1;
  EXPECT_THAT(to_json(*watcher.check(Request::scheduled)), Not(testing::ContainsRegex("424242|[: []7700[012][0-9]")));
  world.habits.failure_rate = 0;
  watcher.check(Request::follow_up);
  EXPECT_THAT(watcher.saved(), Not(testing::ContainsRegex("[\",[ ]7700[012][0-9][]\", ]")));
}

TEST_F(Gating, LagInARowWithAnExpectedChangeIsNoDriftButALostChangeIs) {
  watcher.spec.gates.expected_changes = {"label"};
  world.lost_labels = {1};
  spoil_labels(1, 1);
  forbid_drift();
  ASSERT_EQ(state_after(12min), State::in_sync);
  EXPECT_EQ(watcher.latest.drift_tolerated, 1);

  world.stall_until(world.clock.now() + 3min);
  count_up(1);
  EXPECT_EQ(state_after(2min), State::pending);
  EXPECT_EQ(state_after(20min), State::in_sync);

  allow_drift();
  world.lost_rows = {1};
  count_up(1);
  EXPECT_EQ(state_after(12min), State::drift);
  EXPECT_THAT(watcher.latest.drift_keys.at(0).columns, ElementsAre("counter", "label"));
}

TEST_F(Gating, ExpectedChangesCrowdNoDriftOutOfAnIncrementalRunOrOfTheList) {
  keep_few_suspects();
  watcher.spec.watermark_column = "updated_at";
  watcher.spec.gates.expected_changes = {"label"};
  watcher.spec.full_sweep = 24h;
  spoil_labels(1, 9);
  ASSERT_EQ(state_after(30min), State::in_sync);
  const auto swept = watcher.latest.verified_through;

  world.lost_rows = {30};
  Record record = world.source.at(30);
  record.updated_at = world.clock.now();
  ++record.counter;
  world.write(30, record);
  EXPECT_EQ(state_after(30min), State::drift);
  EXPECT_THAT(drift_of(watcher.latest), ElementsAre(Pair("30", DriftKind::changed)));
  EXPECT_EQ(watcher.latest.verified_through, swept);
}

TEST_F(Gating, AHotRowWithAnExpectedChangeNeverAlerts) {
  world.habits = {.most_lag = 20s};
  watcher.spec.gates.expected_changes = {"label"};
  world.lost_labels = {World::kFirstHot, World::kQuiet + 1};
  forbid_drift();
  watcher.watch(45min);
}

TEST_F(Gating, AnAckLastsUntilEitherRowChangesOrItExpires) {
  world.habits.fence = FenceStrength::exact;
  watcher.spec.show_keys = false;
  world.lost_rows = {1};
  spoil_labels(1, 3);
  world.copy.erase(4);
  ASSERT_EQ(state_after(1min), State::drift);
  acknowledge(1h);
  const auto ledger = load_ledger(watcher.saved());
  EXPECT_EQ(reviewed(watcher.latest, watcher.spec, *ledger, watcher.options.acks, world.clock.now()).state,
            State::in_sync);

  watcher.restart(save_ledger(*new_ledger()));
  EXPECT_EQ(state_after(1min), State::in_sync);
  EXPECT_TRUE(std::ranges::all_of(watcher.latest.drift_keys, &DriftKey::acknowledged));

  count_up(1);
  world.copy.at(2).label = -2;
  EXPECT_EQ(state_after(1min), State::drift);
  EXPECT_EQ(std::pair(watcher.latest.drift.total(), watcher.latest.drift_tolerated), std::pair(4UL, 2UL));
  watcher.watch(1h);
  EXPECT_EQ(watcher.latest.drift_tolerated, 0);
  EXPECT_THAT(watcher.latest.gate_notes, IsEmpty());
}

TEST_F(Gating, AFailedCheckIsNeverTolerated) {
  watcher.spec.gates.table.percent = 100;
  spoil_labels(1, 3);
  ASSERT_EQ(state_after(12min), State::in_sync);
  world.habits.failure_rate = 1;
  EXPECT_EQ(watcher.check(Request::scheduled)->state, State::error);
}

}  // namespace
}  // namespace driftd::sim
