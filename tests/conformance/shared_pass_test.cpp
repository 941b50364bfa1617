#include <fmt/chrono.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <atomic>
#include <future>

#include "tests/conformance/engines.h"

namespace driftd {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

// A source, and copies of it on the same engine. The parameter is that engine.
class Siblings : public testing::TestWithParam<std::size_t> {
 protected:
  std::unique_ptr<Scratch> table_without(int absent_id, const Rows& more = {}) {
    Rows rows = more;
    for (int id = 0; id < 200; ++id) {
      if (id != absent_id) rows.push_back({std::to_string(id), "a", "2020-01-01 00:00:00"});
    }
    auto database = engine_.create();
    create_table(engine_, *database, "t", {{"id", Type::integer}, {"v", Type::text}, {"seen", Type::timestamp}}, rows);
    return database;
  }

  CheckResult sweep(const std::string& name, const Scratch& target, ComparisonSpec spec = comparison_of_t()) {
    spec.name = name;
    spec.siblings = 2;
    return check(source_->connection(), target.connection(), spec, {.seed = ++seed_, .shared_passes = passes_});
  }

  const Quirks& engine_ = engines()[GetParam()];
  std::unique_ptr<Scratch> source_ = table_without(-1);
  std::shared_ptr<SharedPasses> passes_ = new_shared_passes();
  std::atomic<std::uint64_t> seed_ = 0;
};

TEST_P(Siblings, ShareOneScanAndEachFindsItsOwnDrift) {
  const auto first = table_without(7);
  const auto second = table_without(8);
  auto beside = std::async(std::launch::async, [&] { return sweep("first", *first); });
  const CheckResult result = sweep("second", *second);
  const CheckResult other = beside.get();
  EXPECT_THAT(drift_of(other), ElementsAre("missing 7"));
  EXPECT_THAT(drift_of(result), ElementsAre("missing 8"));
  EXPECT_EQ(result.rows_checked, 200);
  EXPECT_EQ(result.verified_through.value(), other.verified_through.value());
}

TEST_P(Siblings, AScanServesEachOfThemOnce) {
  const auto copy = table_without(-1);
  const Instant scanned = sweep("first", *copy).verified_through.value();
  source_->execute("DELETE FROM t WHERE id = 9");
  const CheckResult borrowed = sweep("second", *copy);
  EXPECT_EQ(borrowed.state, State::in_sync);
  EXPECT_EQ(borrowed.verified_through, scanned);
  EXPECT_THAT(drift_of(sweep("second", *copy)), ElementsAre("extra 9"));
}

TEST_P(Siblings, NoneGoesBackToAScanOlderThanItsLast) {
  const auto copy = table_without(-1);
  std::ignore = sweep("first", *copy);
  source_->execute("DELETE FROM t WHERE id = 9");
  std::ignore = sweep("first", *copy);
  EXPECT_THAT(drift_of(sweep("second", *copy)), ElementsAre("extra 9"));
  EXPECT_THAT(drift_of(sweep("second", *copy)), ElementsAre("extra 9"));
}

TEST_P(Siblings, ScanApartWhenTheirPlansDiffer) {
  const auto copy = table_without(-1);
  ComparisonSpec keys_only = comparison_of_t();
  keys_only.compare_columns.emplace();
  const Instant scanned = sweep("first", *copy, keys_only).verified_through.value();
  const CheckResult own = sweep("second", *copy);
  EXPECT_GT(own.verified_through, scanned);
  EXPECT_EQ(own.rows_compared, 0);
}

TEST_P(Siblings, ARowThatIsFreshAtOneTargetIsStillCheckedAtTheOther) {
  const auto now = std::chrono::floor<std::chrono::seconds>(SystemClock().now());
  const auto fresh = table_without(7, {{"7", "b", fmt::format("{:%F %T}", now)}});
  ComparisonSpec spec = comparison_of_t();
  spec.watermark_column = "seen";
  spec.grace = 1h;
  const CheckResult first = sweep("first", *fresh, spec);
  EXPECT_EQ(first.state, State::in_sync);
  EXPECT_EQ(first.rows_in_flight, 1);
  EXPECT_THAT(drift_of(sweep("second", *table_without(7), spec)), ElementsAre("missing 7"));
}

INSTANTIATE_TEST_SUITE_P(Engines, Siblings, testing::Range(std::size_t{0}, engines().size()),
                         [](const auto& engine) { return engines()[engine.param].name; });

}  // namespace
}  // namespace driftd
