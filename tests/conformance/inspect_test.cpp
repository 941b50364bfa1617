#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

#include "tests/conformance/engine_pair.h"
#include "tests/conformance/random_tables.h"

namespace driftd {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::array kTypes{Type::integer, Type::big_decimal, Type::money,    Type::real, Type::boolean,
                            Type::text,    Type::uuid,        Type::bytes,    Type::date, Type::timestamp,
                            Type::instant, Type::time,        Type::interval, Type::json, Type::collated_text};

ComparisonSpec with_statistics() {
  ComparisonSpec spec = comparison_of_t();
  spec.statistics.emplace();
  spec.show_values = true;
  return spec;
}

std::string in_words(const ColumnStatistics& statistics) {
  return fmt::format("{} rows, {} NULL, {} distinct, {} to {}, mean {}", statistics.rows, statistics.nulls,
                     statistics.distinct ? std::to_string(*statistics.distinct) : "?", statistics.min.value_or("?"),
                     statistics.max.value_or("?"), statistics.mean ? fmt::to_string(*statistics.mean) : "?");
}

void expect_equal_sides(const CheckResult& result, std::size_t columns) {
  ASSERT_THAT(drift_of(result), IsEmpty());
  ASSERT_EQ(result.statistics.size(), columns);
  for (const StatisticsDiff& diff : result.statistics) {
    EXPECT_EQ(in_words(diff.source), in_words(diff.target)) << diff.column;
    EXPECT_EQ(diff.divergence, 0.0) << diff.column;
  }
}

// Each engine against the first, which makes them all agree.
auto each_against_the_first() {
  return testing::Combine(testing::Values(std::size_t{0}), testing::Range(std::size_t{0}, engines().size()));
}

using Inspect = EnginePair;

TEST_P(Inspect, EqualTablesOfEveryTypeHaveEqualStatistics) {
  std::vector<TestColumn> columns{{"id", Type::integer}};
  for (const Type type : kTypes) columns.push_back({fmt::format("c{}", columns.size()), type});
  RandomValues random(6);
  Rows rows;
  for (std::size_t id = 0; id < 60; ++id) {
    std::vector<Spelt> row{std::to_string(id)};
    for (const Type type : kTypes)
      row.push_back(id > 0 && random.below(3) == 0 ? rows[random.below(id)][row.size()] : random.nullable(type));
    rows.push_back(row);
  }
  load("t", columns, rows, {rows.rbegin(), rows.rend()});
  const CheckResult result = run(with_statistics());
  ASSERT_NO_FATAL_FAILURE(expect_equal_sides(result, columns.size()));
  for (std::size_t index = 0; index < columns.size(); ++index) {
    std::multiset<Spelt> values;
    for (const auto& row : rows) values.insert(row[index]);
    const ColumnStatistics& found = result.statistics[index].target;
    EXPECT_EQ(found.nulls, values.erase(std::nullopt)) << index;
    const Type type = usable(columns[index].type);
    if (type == Type::json || type == Type::interval) continue;
    EXPECT_EQ(found.distinct, std::set(values.begin(), values.end()).size()) << index;
  }
}

TEST_P(Inspect, ExtremesAreExactAndSumsDoNotOverflow) {
  const Rows rows{{"1", "9223372036854775807", "1.5e308", "a", "1"},
                  {"2", "9223372036854775806", "1.5e308", "A", "0"},
                  {"3", "9223372036854775805", "0", "a ", "1"},
                  {"4", {}, "-0.0", "é", "1"},
                  {"5", {}, {}, "B", {}}};
  load("t",
       {{"id", Type::integer},
        {"n", Type::integer},
        {"x", Type::real},
        {"v", Type::collated_text},
        {"b", Type::boolean}},
       rows, rows);
  const CheckResult result = run(with_statistics());
  ASSERT_NO_FATAL_FAILURE(expect_equal_sides(result, 5));
  EXPECT_EQ(in_words(result.statistics[1].target),
            "5 rows, 2 NULL, 3 distinct, 9223372036854775805 to 9223372036854775807, mean 9.22337203685e+18");
  EXPECT_EQ(in_words(result.statistics[2].target), "5 rows, 1 NULL, 2 distinct, 0 to 1.5e+308, mean 7.5e+307");
  EXPECT_EQ(in_words(result.statistics[3].target), "5 rows, 0 NULL, 5 distinct, A to é, mean ?");
  EXPECT_EQ(in_words(result.statistics[4].target), "5 rows, 1 NULL, 2 distinct, 0 to 1, mean 0.75");
}

TEST_P(Inspect, ShiftsAreFoundBesideAnOutlierAndValuesStayHidden) {
  Rows before{{"0", "9000000000000000000", "9999-12-31 00:00:00", "x", "1"}};
  Rows after = before;
  for (int id = 1; id < 100; ++id) {
    const std::string day = fmt::format("03-{:02} 12:00:00", 1 + (id % 28));
    before.push_back({std::to_string(id), std::to_string(id), "2001-" + day, id % 2 == 0 ? "paid" : "open", "1"});
    after.push_back({std::to_string(id), std::to_string(id * 100), "1991-" + day, "open", id == 7 ? "2" : "1"});
  }
  load("t",
       {{"id", Type::integer}, {"n", Type::integer}, {"at", Type::timestamp}, {"v", Type::text}, {"m", Type::integer}},
       before, after);
  ComparisonSpec spec = with_statistics();
  spec.show_values = false;
  std::vector<std::string> shifted;
  for (const StatisticsDiff& diff : run(spec).statistics) {
    if (diff.shifted) shifted.push_back(diff.column);
    EXPECT_THAT(in_words(diff.source), testing::EndsWith("? to ?, mean ?"));
  }
  EXPECT_THAT(shifted, ElementsAre("n", "at", "v"));
}

TEST_P(Inspect, StatisticsAndRulesSeeTheShapedRows) {
  create_table(source_engine, *source, "t", {{"id", Type::integer}, {"cents", Type::integer}},
               {{"1", "100"}, {"2", "300"}, {"50", "9"}});
  create_table(target_engine, *target, "t",
               {{"id", Type::integer}, {"m", Type::integer}, {"_fivetran_deleted", Type::boolean}},
               {{"1", "1", "0"}, {"2", "3", {}}, {"2", {}, "1"}, {"60", {}, "0"}});
  ComparisonSpec spec = with_statistics();
  spec.where = "id < 10";
  spec.column_map = {{"cents", "m"}};
  spec.target_shape.expressions = {{"m", "m * 100"}};
  spec.checks = {{.name = "a", .kind = CheckRule::Kind::not_null, .on = CheckRule::On::both, .columns = {"cents"}},
                 {.name = "b", .kind = CheckRule::Kind::unique, .columns = {"id"}}};
  const CheckResult result = run(spec);
  ASSERT_NO_FATAL_FAILURE(expect_equal_sides(result, 2));
  EXPECT_EQ(in_words(result.statistics[1].target), "2 rows, 0 NULL, 2 distinct, 100 to 300, mean 200");
  EXPECT_EQ(result.checks.size(), 3);
  EXPECT_EQ(result.state, State::in_sync);
}

TEST_P(Inspect, ThreeHundredColumnsHaveStatistics) {
  constexpr std::array kNarrow{Type::integer, Type::text, Type::text, Type::text, Type::date};
  std::vector<TestColumn> columns{{"id", Type::integer}};
  RandomValues random(7);
  Rows rows{{"1"}, {"2"}};
  while (columns.size() < 300) {
    columns.push_back({fmt::format("c{}", columns.size()), random.one_of(kNarrow)});
    for (auto& row : rows) row.push_back(random.nullable(columns.back().type));
  }
  load("t", columns, rows, rows);
  expect_equal_sides(run(with_statistics()), columns.size());
}

TEST_P(Inspect, RulesCountTheRowsThatBreakThem) {
  using enum CheckRule::Kind;
  const Rows rows{{"1", "a", "9007199254740993", "2024-01-01 00:00:00.5", "0.1", "9"},
                  {"2", "A", "9007199254740992", "2024-01-01 00:00:00", "0.1", "10"},
                  {"3", "a ", "-1", "1969-12-31 23:59:59", "0.25", "x"},
                  {"4", {}, "-1", {}, {}, "10"},
                  {"5", {}, "0", "2000-01-01 00:00:00", "0.2", {}}};
  load("t",
       {{"id", Type::integer},
        {"v", Type::collated_text},
        {"n", Type::integer},
        {"ts", Type::instant},
        {"x", Type::real},
        {"s", Type::text}},
       rows, rows);
  ComparisonSpec spec = comparison_of_t();
  spec.checks = {{.name = "rows", .kind = row_count, .min = "5", .max = "5"},
                 {.name = "many", .kind = row_count, .min = "6"},
                 {.name = "nulls", .kind = not_null, .columns = {"id", "v", "ts"}},
                 {.name = "texts", .kind = unique, .columns = {"v"}},
                 {.name = "numbers", .kind = unique, .columns = {"n"}},
                 {.name = "pairs", .kind = unique, .columns = {"n", "x"}},
                 {.name = "exact", .kind = value_bounds, .columns = {"n"}, .min = "0", .max = "9007199254740992"},
                 {.name = "times", .kind = value_bounds, .columns = {"ts"}, .min = "1970-01-01", .max = "2024-01-01"},
                 {.name = "floats", .kind = value_bounds, .columns = {"x"}, .min = "0.1", .max = "0.25"},
                 {.name = "spelt", .kind = value_bounds, .columns = {"s"}, .min = "10"},
                 {.name = "letters", .kind = value_bounds, .columns = {"v"}, .min = "a"},
                 {.name = "columns", .kind = column_exists, .columns = {"id", "gone"}},
                 {.name = "few", .kind = count_where, .where = "n < 0", .max = "2"},
                 {.name = "none", .kind = count_where, .where = "id > 4"}};
  const CheckResult result = run(spec);
  ASSERT_THAT(drift_of(result), IsEmpty());
  EXPECT_EQ(result.state, State::drift);
  std::vector<std::string> found;
  found.reserve(result.checks.size());
  for (const RuleOutcome& outcome : result.checks)
    found.push_back(fmt::format("{} {} {}", outcome.name, outcome.passed ? "holds" : "fails", outcome.rows));
  EXPECT_THAT(found, ElementsAre("rows holds 5", "many fails 5", "nulls fails 2", "texts holds 0", "numbers fails 2",
                                 "pairs holds 0", "exact fails 3", "times fails 2", "floats holds 0", "spelt fails 2",
                                 "letters fails 1", "columns fails 0", "few holds 2", "none fails 1"));
}

INSTANTIATE_TEST_SUITE_P(Engines, Inspect, each_against_the_first(), EnginePair::name);

}  // namespace
}  // namespace driftd
