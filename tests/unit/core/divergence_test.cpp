#include "core/inspect/divergence.h"

#include <gtest/gtest.h>

#include <cmath>

namespace driftd {
namespace {

Distribution binned(std::map<std::int64_t, std::uint64_t> bins, std::uint64_t nulls = 0) {
  std::uint64_t values = 0;
  for (const auto& [bin, rows] : bins) values += rows;
  return {{.rows = values + nulls, .values = values}, {.bins = std::move(bins)}, 2};
}

TEST(Divergence, IsKullbackLeiblerInNats) {
  EXPECT_NEAR(divergence_of(binned({{0, 50'000}, {1, 50'000}}), binned({{0, 90'000}, {1, 10'000}})).value(),
              (0.5 * std::log(0.5 / 0.9)) + (0.5 * std::log(0.5 / 0.1)), 1e-3);
}

TEST(Divergence, IgnoresTheSizeOfATable) {
  EXPECT_EQ(divergence_of(binned({{0, 1}, {5, 2}}, 1), binned({{0, 1000}, {5, 2000}}, 1000)), 0.0);
}

TEST(Divergence, IsFiniteForDisjointValuesAndAbsentWithoutRows) {
  EXPECT_NEAR(divergence_of(binned({{0, 100'000}}), binned({{9, 100'000}})).value(), std::log(1e4), 0.01);
  EXPECT_EQ(divergence_of(binned({{0, 5}}), binned({})), std::nullopt);
}

TEST(Divergence, CountsNullAsAValue) { EXPECT_GT(divergence_of(binned({{0, 100}}), binned({{0, 50}}, 50)), 0.15); }

TEST(Divergence, ValuesJustTooRareToBeListedAreNoShift) {
  Distribution source{{.rows = 100'000, .values = 100'000}, {}, 201};
  const Distribution target = source;
  for (std::uint64_t label = 0; label < 490; ++label) source.spread.frequent[label] = 201;
  EXPECT_LT(divergence_of(source, target), 0.01);
}

}  // namespace
}  // namespace driftd
