#include "core/plan/plan.h"

#include <gmock/gmock.h>

#include "core/error.h"

namespace driftd {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TableInfo table_of(const std::string& name, std::initializer_list<const char*> columns) {
  TableInfo table{.name = name, .identity = name, .primary_key = {"id"}, .unique_keys = {{"id"}}};
  for (const char* column : columns) table.columns.push_back({.name = column, .kind = Kind::integer});
  return table;
}

Plan plan_of(const TableInfo& source, const TableInfo& target, const ComparisonSpec& spec = {}) {
  return make_plan(spec, {&source, &target},
                   [](std::size_t, HashScheme scheme) { return scheme != HashScheme::native; });
}

std::vector<std::string> names_of(const SidePlan& side) {
  std::vector<std::string> names;
  names.reserve(side.columns.size());
  for (const PlannedColumn& planned : side.columns) names.push_back(planned.column.name);
  return names;
}

TEST(Plan, PairsColumnsByNameAndNamesTheLost) {
  const Plan plan = plan_of(table_of("s", {"a", "id", "gone", "skipped"}), table_of("t", {"ID", "A", "__deleted"}),
                            {.exclude_columns = {"skipped"}});
  EXPECT_THAT(names_of(plan.sides[kTarget]), ElementsAre("ID", "A"));
  EXPECT_THAT(plan.lost_columns, ElementsAre("gone"));
  EXPECT_EQ(plan.sides[kTarget].delete_marks.size(), 1);
}

TEST(Plan, PairsNoTargetColumnTwice) {
  const TableInfo source = table_of("s", {"id", "Ab", "aB"});
  const TableInfo target = table_of("t", {"id", "ab"});
  EXPECT_THAT(plan_of(source, target).lost_columns, ElementsAre("aB"));
  EXPECT_THAT(plan_of(source, target, {.primary_key = {"aB"}}).lost_columns, ElementsAre("Ab"));
  const ComparisonSpec both{.primary_key = {"Ab", "aB"}};
  EXPECT_THAT([&] { plan_of(source, target, both); }, ThrowsMessage<Error>(HasSubstr("already stands for")));
}

TEST(Plan, RefusesAnUnknownColumnAndATableAgainstItself) {
  const TableInfo table = table_of("s", {"id"});
  const ComparisonSpec misspelt{.watermark_column = "typo"};
  EXPECT_THAT([&] { plan_of(table, table_of("t", {"id"}), misspelt); }, ThrowsMessage<Error>(HasSubstr("'typo'")));
  EXPECT_THAT([&] { plan_of(table, table); }, ThrowsMessage<Error>(HasSubstr("the same table")));
}

TEST(Plan, TakesTheFastestSchemeThatTheServerComputes) {
  TableInfo server = table_of("s", {"id"});
  server.is_server = true;
  const Plan plan = plan_of(server, table_of("t", {"id"}));
  EXPECT_EQ(plan.scheme, HashScheme::md5);
  EXPECT_TRUE(plan.sides[kSource].hashes_itself);
  EXPECT_FALSE(plan.sides[kTarget].hashes_itself);
}

TEST(Plan, ProbesNoServerForASchemeThatTheOtherRefuses) {
  TableInfo source = table_of("s", {"id"});
  TableInfo target = table_of("t", {"id"});
  source.is_server = target.is_server = target.lacks_native_hash = true;
  const Plan plan = make_plan({}, {&source, &target}, [](std::size_t side, HashScheme scheme) {
    EXPECT_TRUE(side == kTarget || scheme == HashScheme::sha256);
    return scheme == HashScheme::sha256;
  });
  EXPECT_EQ(plan.scheme, HashScheme::sha256);
  EXPECT_TRUE(plan.sides[kSource].hashes_itself && plan.sides[kTarget].hashes_itself);
}

TEST(Plan, TrustsNoUniqueIndexThatKeepsEqualKeysApart) {
  TableInfo strict = table_of("s", {});
  TableInfo loose = table_of("t", {});
  strict.columns = {{.name = "id", .kind = Kind::text, .padded = true}};
  loose.columns = {{.name = "id", .kind = Kind::text, .padded = true, .loose = true}};
  const Plan plan = plan_of(strict, loose);
  EXPECT_TRUE(plan.sides[kSource].unique);
  EXPECT_FALSE(plan.sides[kTarget].unique);
}

}  // namespace
}  // namespace driftd
