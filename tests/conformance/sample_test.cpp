#include "core/scan/sample.h"

#include <fmt/format.h>

#include "connectors/factory.h"
#include "tests/conformance/engine_pair.h"
#include "tests/support/temp_dir.h"

namespace driftd {
namespace {

ComparisonSpec sample_of(std::uint64_t rows) {
  ComparisonSpec spec = comparison_of_t();
  spec.sample = SampleSpec{.rows = rows};
  return spec;
}

// The expected bounds are those in Newcombe, Statistics in Medicine 17 (1998), table II.
TEST(Estimate, IsWilsonsInterval) {
  EXPECT_NEAR(estimate_of(263, 81, 0, 95).low, 0.2553, 1e-4);
  EXPECT_NEAR(estimate_of(263, 81, 0, 95).high, 0.3662, 1e-4);
  EXPECT_EQ(estimate_of(20, 0, 0, 95).low, 0);
  EXPECT_NEAR(estimate_of(20, 0, 0, 95).high, 0.1611, 1e-4);
  EXPECT_LT(estimate_of(20, 0, 0, 90).high, 0.16);
  EXPECT_GT(estimate_of(20, 0, 0, 99).high, 0.24);
  EXPECT_EQ(estimate_of(0, 0, 0, 95).high, 1);
}

TEST(Estimate, UndecidedRowsRaiseOnlyTheUpperBound) {
  EXPECT_EQ(estimate_of(263, 0, 81, 95).low, 0);
  EXPECT_EQ(estimate_of(263, 0, 81, 95).high, estimate_of(263, 81, 0, 95).high);
}

using Sampling = EnginePair;

TEST_P(Sampling, DrawsFromBothSidesAndProvesNothing) {
  Rows source_rows;
  Rows target_rows;
  for (int id = 0; id < 400; ++id) (id % 2 == 0 ? source_rows : target_rows).push_back({std::to_string(id)});
  load("t", {{"id", Type::integer}}, source_rows, target_rows);
  const CheckResult result = run(sample_of(50), {.seed = 1});
  EXPECT_EQ(result.mode, Mode::sample);
  EXPECT_EQ(result.state, State::drift);
  EXPECT_EQ(result.estimate.value().sampled, 50);
  EXPECT_EQ(result.estimate.value().drifted, 50);
  EXPECT_GT(result.drift[DriftKind::missing], 10);
  EXPECT_GT(result.drift[DriftKind::extra], 10);
  EXPECT_EQ(result.verified_through, std::nullopt);
}

INSTANTIATE_TEST_SUITE_P(Engines, Sampling, EnginePair::all(), EnginePair::name);

// The parameter is the key's type: integers are drawn through the index, and texts by their hash.
class Coverage : public testing::TestWithParam<std::string> {
 protected:
  ConnectionSpec create(const std::string& name, const std::string& value, const std::string& condition) {
    const std::string path = folder_.path() / name;
    write_embedded(Driver::sqlite, path,
                   fmt::format("CREATE TABLE t (id {} PRIMARY KEY, v integer) STRICT; INSERT INTO t WITH RECURSIVE "
                               "r(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM r WHERE i < 3999) "
                               "SELECT i, {} FROM r WHERE {}; ANALYZE",
                               GetParam(), value, condition));
    return {.name = name, .driver = Driver::sqlite, .settings = {{"path", path}}};
  }

  TempDir folder_;
};

TEST_P(Coverage, TheIntervalHoldsTheTrueRateNineteenTimesInTwenty) {
  // Of 4,000 keys, 200 in a bunch are missing, 200 scattered ones extra, and 400 changed.
  const auto source = create("source", "0", "i % 10 <> 0 OR i < 2000");
  const auto target = create("target", "i BETWEEN 1000 AND 1399", "i >= 200");
  constexpr double kRate = 0.2;
  constexpr int kSamples = 500;
  int covered = 0;
  for (std::uint64_t seed = 0; seed < kSamples; ++seed) {
    const Estimate estimate = check(source, target, sample_of(100), {.seed = seed}).estimate.value();
    ASSERT_EQ(estimate.sampled, 100);
    covered += estimate.low <= kRate && kRate <= estimate.high ? 1 : 0;
  }
  RecordProperty("covered", covered);
  EXPECT_NEAR(covered, 0.95 * kSamples, 0.03 * kSamples);
}

TEST_P(Coverage, ACleanSampleIsNotInSync) {
  const CheckResult result = check(create("source", "0", "true"), create("target", "0", "true"), sample_of(5000));
  EXPECT_EQ(result.state, State::unknown);
  EXPECT_EQ(result.estimate.value().sampled, 4000);
  EXPECT_EQ(result.verified_through, std::nullopt);
}

INSTANTIATE_TEST_SUITE_P(Keys, Coverage, testing::Values("integer", "text"));

}  // namespace
}  // namespace driftd
