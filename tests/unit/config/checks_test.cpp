#include <gmock/gmock.h>

#include "tests/unit/config/loading.h"

namespace driftd {
namespace {

using testing::HasSubstr;

ComparisonSpec spec_with(const std::string& keys) { return load_text(with_comparison_keys(keys)).comparisons[0].spec; }

TEST(Checks, StatisticsAreOffUnlessAskedFor) {
  EXPECT_EQ(spec_with("statistics: false").statistics, std::nullopt);
  EXPECT_EQ(spec_with("statistics: true").statistics, StatisticsSpec{0.15});
  EXPECT_EQ(spec_with("statistics: {threshold: 0.5}").statistics, StatisticsSpec{0.5});
}

TEST(Checks, RulesGetDistinctNamesWithoutTheirSql) {
  using enum CheckRule::Kind;
  EXPECT_THAT(spec_with("checks: [{kind: count_where, where: a = 1}, {kind: count_where, where: b, max: 1_000}, "
                        "{kind: unique, columns: [a, b], side: both}, {kind: not_null, column: a, name: filled}]")
                  .checks,
              testing::ElementsAre(
                  CheckRule{.name = "count_where", .kind = count_where, .where = "a = 1"},
                  CheckRule{.name = "count_where 2", .kind = count_where, .where = "b", .max = "1000"},
                  CheckRule{.name = "unique(a, b)", .kind = unique, .on = CheckRule::On::both, .columns = {"a", "b"}},
                  CheckRule{.name = "filled", .kind = not_null, .columns = {"a"}}));
}

TEST(Checks, ARuleThatMeansNothingIsRefused) {
  for (const auto& [rule, fault] : std::vector<std::pair<std::string, std::string>>{
           {"{kind: row_count}", "min or max"},
           {"{kind: row_count, min: 1.5}", "whole number"},
           {"{kind: row_count, min: 10, max: 9}", "min is above max"},
           {"{kind: unique, columns: []}", "a column must be named"},
           {"{kind: not_null, column: a, max: 3}", "max"},
           {"{kind: notnull, column: a}", "not_null"},
           {"{kind: value_bounds, columns: [a, b], min: 0}", "one column"},
           {"{kind: unique, column: a, name: n}, {kind: unique, column: b, name: n}", "duplicate"}}) {
    EXPECT_THAT(refusal_of(with_comparison_keys("checks: [" + rule + "]")), HasSubstr(fault)) << rule;
  }
}

}  // namespace
}  // namespace driftd
