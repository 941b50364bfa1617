#include <gmock/gmock.h>

#include "tests/unit/config/loading.h"

namespace driftd {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

TEST(ShapingKeys, AreRead) {
  const ComparisonSpec spec =
      load_text(with_comparison_keys("column_map: {a: b}, where: w, source_where: s, target_where: t, preset: peerdb, "
                                     "source_expressions: {a: x}, target_expressions: {b: y}, soft_delete: gone, "
                                     "tolerance: {a: {absolute: 1e-2, relative: 50%}, '*': {time: 2s, trim: true}}"))
          .comparisons.front()
          .spec;
  const ComparisonSpec expected{
      .name = "t",
      .source_table = "s",
      .target_table = "t",
      .column_map = {{"a", "b"}},
      .where = "w",
      .source_shape = {.where = "s", .expressions = {{"a", "x"}}},
      .target_shape = {.where = "t", .expressions = {{"b", "y"}}},
      .tolerance = {{"a", {.absolute = 0.01, .relative = 0.5}}, {"*", {.time = 2s, .trim = true}}},
      .preset = Preset::peerdb,
      .soft_delete = "gone"};
  EXPECT_EQ(spec, expected);
}

TEST(ShapingKeys, AQueryDisplacesTheDefaultTable) {
  const Config config = load_text(two_connections + "defaults: {source_table: s, target_query: q}\n" +
                                  "comparisons: [{name: t, source_query: r, target_table: t}]");
  const ComparisonSpec expected{.name = "t", .target_table = "t", .source_shape = {.query = "r"}};
  EXPECT_EQ(config.comparisons.front().spec, expected);
}

TEST(ShapingKeys, SweepWindowsFollowTheConnectionsZone) {
  const Config config =
      load_text(with_source("{driver: sqlite, path: a.db, timezone: Asia/Tokyo, sweep_windows: '22:00-06:00'}"));
  EXPECT_EQ(config.connections.front().timezone, "Asia/Tokyo");
  EXPECT_EQ(config.connections.front().sweep_windows.front().timezone, "Asia/Tokyo");
}

TEST(ShapingKeys, BadValuesAreRefused) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"source_query: q", "either source_table or source_query"},
      {"column_map: [a, b]", "expected a mapping"},
      {"column_map: {a: }", "column_map.a: expected text"},
      {"where: ''", "must not be empty"},
      {"tolerance: {a: 0.01}", "{ absolute: 0.01 }"},
      {"tolerance: {a: {absolute: -1}}", "not negative"},
      {"tolerance: {a: {relative: 5}}", "up to 100%"},
      {"tolerance: {a: {time: soon}}", "a duration"},
      {"tolerance: {a: {ignorecase: true}}", R"(did you mean "ignore_case"?)"},
      {"preset: fivetron", R"(did you mean "fivetran"?)"},
  };
  for (const auto& [keys, fault] : cases) EXPECT_THAT(refusal_of(with_comparison_keys(keys)), HasSubstr(fault)) << keys;
}

}  // namespace
}  // namespace driftd
