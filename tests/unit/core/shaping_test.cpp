#include <gmock/gmock.h>

#include "core/error.h"
#include "core/plan/plan.h"
#include "core/values/zone.h"

namespace driftd {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Moment at(std::string_view text) { return to_moment(Text{text}).value(); }

TableInfo table_of(const std::string& name, std::initializer_list<const char*> columns) {
  TableInfo table{.name = name, .identity = name, .primary_key = {"id"}};
  for (const char* column : columns) table.columns.push_back({.name = column, .kind = Kind::integer});
  return table;
}

Plan plan_of(const TableInfo& source, const TableInfo& target, const ComparisonSpec& spec) {
  return make_plan(spec, {&source, &target}, [](std::size_t, HashScheme) { return true; });
}

std::string refusal_of(const ComparisonSpec& spec) {
  try {
    plan_of(table_of("s", {"id", "a", "b", "own"}), table_of("t", {"id", "a", "b", "added"}), spec);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Shaping, AMappedColumnBelongsToNoOther) {
  const Plan plan =
      plan_of(table_of("s", {"id", "a", "b"}), table_of("t", {"id", "a", "B"}), {.column_map = {{"A", "b"}}});
  EXPECT_EQ(plan.sides[kTarget].columns.back().column.name, "B");
  EXPECT_THAT(plan.lost_columns, ElementsAre("b"));
}

TEST(Shaping, RefusesSettingsThatFitNoColumn) {
  EXPECT_THAT(refusal_of({.column_map = {{"typo", "a"}}}), HasSubstr("column_map names 'typo', but the source"));
  EXPECT_THAT(refusal_of({.column_map = {{"a", "typo"}}}), HasSubstr("column_map names 'typo', but the target"));
  EXPECT_THAT(refusal_of({.column_map = {{"a", "b"}, {"own", "b"}}}), HasSubstr("twice"));
  EXPECT_THAT(refusal_of({.source_shape = {.expressions = {{"own", "1"}}}}), HasSubstr("no column of the target"));
  EXPECT_THAT(refusal_of({.target_shape = {.expressions = {{"added", "1"}}}}), HasSubstr("no column of the source"));
  EXPECT_THAT(refusal_of({.tolerance = {{"typo", {.absolute = 1}}}}), HasSubstr("tolerance names 'typo'"));
  EXPECT_THAT(refusal_of({.tolerance = {{"id", {.absolute = 1}}}}), HasSubstr("a key is matched exactly"));
  EXPECT_THAT(refusal_of({.tolerance = {{"a", {.time = 1s}}}}), HasSubstr("time is for"));
  EXPECT_THAT(refusal_of({.tolerance = {{"a", {.ignore_case = true}}}}), HasSubstr("are for text"));
}

TEST(Shaping, APresetCoversItsColumnsOnBothSides) {
  const TableInfo source = table_of("s", {"id", "_fivetran_synced", "_fivetran_active", "_fivetran_start"});
  const TableInfo target = table_of("t", {"id", "_fivetran_synced", "_FIVETRAN_ACTIVE"});
  const Plan plain = plan_of(source, target, {});
  EXPECT_EQ(plain.sides[kSource].columns.size(), 3);
  EXPECT_THAT(plain.sides[kTarget].delete_marks, IsEmpty());
  const Plan preset = plan_of(source, target, {.preset = Preset::fivetran});
  EXPECT_THAT(preset.lost_columns, IsEmpty());
  for (const SidePlan& side : preset.sides) {
    EXPECT_EQ(side.columns.size(), 1);
    EXPECT_EQ(side.delete_marks.size(), 1);
  }
}

TEST(Tolerance, BoundsAreExactAndInclusive) {
  EXPECT_TRUE(numbers_within({.absolute = 0.01}, "123456789012345678901234.01", "123456789012345678901234"));
  EXPECT_FALSE(numbers_within({.absolute = 0.01}, "123456789012345678901234.02", "123456789012345678901234"));
  EXPECT_TRUE(numbers_within({.absolute = 0.2}, "-0.1", "0.1"));
  EXPECT_TRUE(numbers_within({.relative = 0.1}, "-9e300", "-1e301"));
  EXPECT_FALSE(numbers_within({.relative = 0.1}, "0", "1e-300"));
  for (const char* other : {"NaN", "Infinity", "one"}) EXPECT_FALSE(numbers_within({.absolute = 1e300}, "1", other));
  EXPECT_FALSE(times_within({.time = 24h}, at("infinity"), at("2024-01-01")));
}

TEST(ZoneShift, AgreesWithTheZonesRules) {
  for (const char* name : {"America/New_York", "Australia/Lord_Howe", "Europe/Dublin", "Pacific/Apia"}) {
    const auto* zone = std::chrono::locate_zone(name);
    const ZoneShift& shift = *ZoneShift::between("", name);
    for (const ZoneShift::Step& step : shift.steps()) {
      for (const std::int64_t instant : {step.begin - 1, step.begin, step.begin + (200 * 365 * kSecondsPerDay)}) {
        const auto local = zone->to_local(std::chrono::sys_seconds(std::chrono::seconds(instant)));
        ASSERT_EQ(shift({instant, 0}).seconds, local.time_since_epoch().count()) << name;
        ASSERT_THAT(shift.preimages(shift({instant, 0})), testing::Contains(Moment{instant, 0})) << name;
      }
    }
  }
  EXPECT_EQ(ZoneShift::between("", "UTC"), nullptr);
}

TEST(ZoneShift, KnowsRepeatedAndSkippedTimes) {
  const ZoneShift& to_berlin = *ZoneShift::between("", "Europe/Berlin");
  EXPECT_THAT(to_berlin.preimages(at("2024-10-27 02:30")), ElementsAre(at("2024-10-27 00:30"), at("2024-10-27 01:30")));
  EXPECT_THAT(to_berlin.preimages(at("2024-03-31 02:30")), IsEmpty());
  EXPECT_EQ(to_berlin.covering(at("2024-10-27 00:50"), at("2024-10-27 01:10")),
            std::pair(at("2024-10-27 02:00"), at("2024-10-27 02:59:59.999999")));
  const ZoneShift& to_tokyo = *ZoneShift::between("Europe/Berlin", "Asia/Tokyo");
  EXPECT_THAT(to_tokyo.preimages(at("2024-03-31 10:30")), ElementsAre(at("2024-03-31 02:30"), at("2024-03-31 03:30")));

  const Rule rule{.form = Form::timestamp, .tolerance = {.time = 2s}, .shift = &to_berlin};
  EXPECT_TRUE(same_value(rule, "2024-03-31 01:59:59", "2024-03-31 03:00:01"));
  EXPECT_FALSE(same_value(rule, "2024-03-31 01:59:58", "2024-03-31 03:00:01"));
}

}  // namespace
}  // namespace driftd
