#include <fmt/chrono.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "connectors/factory.h"
#include "tests/conformance/engine_pair.h"

namespace driftd {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::MatchesRegex;

const TestColumn kId{"id", Type::integer};
const TestColumn kText{"v", Type::text};

class Shaping : public EnginePair {
 public:
  // Shaping is shared code, so each engine meets only the first, on either side. One more pair has no server.
  static auto pairs() {
    std::vector<ParamType> pairs{{0, 0}, {1, 2}};
    for (std::size_t engine = 1; engine < engines().size(); ++engine)
      pairs.insert(pairs.end(), {{0, engine}, {engine, 0}});
    return testing::ValuesIn(pairs);
  }

 protected:
  [[nodiscard]] std::vector<std::string> drift() const { return drift_of(run(spec)); }

  [[nodiscard]] CheckResult run_in_zones(const std::string& source_zone, const std::string& target_zone) const {
    ConnectionSpec from = source->connection();
    ConnectionSpec to = target->connection();
    from.timezone = source_zone;
    to.timezone = target_zone;
    return check(from, to, spec);
  }

  void expect_equal_by_checksum(const CheckResult& result) const {
    EXPECT_THAT(drift_of(result), IsEmpty());
    EXPECT_EQ(result.rows_compared, 0);
    EXPECT_GT(result.rows_checked, 0);
  }

  ComparisonSpec spec = comparison_of_t();
};

TEST_P(Shaping, MapsFiltersAndComputesColumns) {
  create_table(source_engine, *source, "t", {kId, kText, {"cents", Type::integer}},
               {{"1", "a;b", "150"}, {"2", "b", "200"}, {"3", "hidden", "0"}, {"4", "d", "1"}, {"9", "beyond", "0"}});
  create_table(target_engine, *target, "t", {{"num", Type::integer}, {"label", Type::text}, {"cents", Type::integer}},
               {{"1", "A;B", "151"}, {"2", "B", "201"}, {"4", "X", "2"}, {"5", "GONE", "0"}});
  spec.column_map = {{"id", "num"}, {"v", "label"}};
  spec.where = "cents >= 0 OR cents < 0 -- all";
  spec.source_shape = {.where = "v = 'a;b' OR (id < 9 AND id <> 3);", .expressions = {{"cents", "cents + 1"}}};
  spec.target_shape = {.expressions = {{"label", "lower(label) /* ) */"}}};
  spec.soft_delete = "nullif(label, 'B') = 'GONE'";
  EXPECT_THAT(drift(), ElementsAre("changed 4"));
  spec.where = "cents > 2";
  expect_equal_by_checksum(run(spec));
}

TEST_P(Shaping, ReadsAQueryInPlaceOfATable) {
  load("t", {kId, {"n", Type::integer}}, {{"1", "2"}, {"1", "3"}, {"2", "4"}}, {{"1", "5"}, {"2", "5"}});
  const auto table = [](const Scratch& side) {
    return side.connection().driver == Driver::files ? "'t/*.parquet'" : "t";
  };
  spec.source_shape.query =
      fmt::format("WITH r AS (SELECT * FROM {}) SELECT id, sum(n) AS n FROM r GROUP BY id ;\n", table(*source));
  spec.target_shape.query = fmt::format("SELECT id, n FROM {} -- the copy", table(*target));
  EXPECT_THAT(drift(), ElementsAre("changed 2"));
  spec.source_shape.expressions = {{"n", "n + id - 1"}};
  expect_equal_by_checksum(run(spec));
}

TEST_P(Shaping, RefusesSqlThatWouldWriteOrIsWrong) {
  load("t", {kId}, {{"1"}}, {{"1"}});
  for (const char* sql :
       {"SELECT 1 AS id; DELETE FROM t", "SELECT 1) AS a; COMMIT; DELETE FROM t; SELECT (1",
        "DELETE FROM t RETURNING id", "WITH d AS (DELETE FROM t RETURNING id) SELECT * FROM d", "SELECT typo FROM t"}) {
    spec.target_shape.query = sql;
    EXPECT_THAT(drift(), ElementsAre(HasSubstr("error target_query"))) << sql;
  }
  spec.target_shape = {.where = "typo = 1"};
  EXPECT_THAT(drift(), ElementsAre(HasSubstr("error target_where")));
  spec.target_shape = {.expressions = {{"id", "row_number() OVER ()"}}};
  EXPECT_THAT(drift(), ElementsAre(HasSubstr("error target_expressions")));
  spec.target_shape = {};
  expect_equal_by_checksum(run(spec));
}

TEST_P(Shaping, OneTableUnderTwoFiltersIsNotItself) {
  create_table(target_engine, *target, "t", {kId, kText}, {{"1", "old"}, {"1", "new"}, {"2", "old"}});
  spec.compare_columns.emplace();
  spec.source_shape.where = spec.target_shape.where = "v = 'old'";
  const auto drift_within = [&] { return drift_of(check(target->connection(), target->connection(), spec)); };
  EXPECT_THAT(drift_within(), ElementsAre(HasSubstr("the same table")));
  spec.target_shape.where = "v = 'new'";
  EXPECT_THAT(drift_within(), ElementsAre("missing 2"));
}

TEST_P(Shaping, ToleratesWhatIsAllowedAndNoMore) {
  const std::string noon = "2024-01-01 12:00:00";
  load("t", {{"id", Type::text}, {"amount", Type::money}, {"x", Type::real}, {"at", Type::timestamp}, kText},
       {{"Within", "1.00", "100", noon, " Élan\t"},
        {"empty", {}, {}, {}, " "},
        {"amount", "1.00", "1", noon, "a"},
        {"x", "1", "100", noon, "a"},
        {"at", "1", "1", noon, "a"},
        {"v", "1", "1", noon, "a b"}},
       {{"WITHIN ", "1.01", "99", "2024-01-01 11:59:58", "éLAN"},
        {"empty", {}, {}, {}, {}},
        {"AMOUNT", "1.011", "1", noon, "a"},
        {"x", "1", "98.9", noon, "a"},
        {"at", "1", "1", "2024-01-01 12:00:02.001", "a"},
        {"v", "1", "1", noon, "ab"}});
  spec.tolerance = {{"id", {.ignore_case = true, .trim = true}},
                    {"amount", {.absolute = 0.01}},
                    {"*", {.relative = 0.01, .time = 2s, .ignore_case = true, .trim = true, .empty_is_null = true}}};
  EXPECT_THAT(drift(), ElementsAre("changed amount", "changed at", "changed v", "changed x"));
}

TEST_P(Shaping, ReadsLocalTimesAcrossChangesOfTheClocks) {
  // Winter, summer, both passes of the repeated hour, a sentinel; a skipped time, one before 1970; two wrong ones.
  create_table(source_engine, *source, "t", {kId, {"at", Type::timestamp}},
               {{"1", "2024-01-15 12:00:00.5"},
                {"2", "2024-07-15 12:00:00"},
                {"3", "2024-11-03 01:30:00"},
                {"4", "2024-11-03 01:30:00"},
                {"5", "9999-12-31 00:00:00"},
                {"6", "2024-03-10 02:30:00"},
                {"7", "1960-07-01 12:00:00"},
                {"8", "2024-07-15 12:00:00"},
                {"9", "1960-07-01 12:00:00"}});
  create_table(target_engine, *target, "t", {kId, {"at", Type::instant}},
               {{"1", "2024-01-15 17:00:00.5+00"},
                {"2", "2024-07-15 16:00:00+00"},
                {"3", "2024-11-03 05:30:00+00"},
                {"4", "2024-11-03 06:30:00+00"},
                {"5", "9999-12-31 00:00:00+00"},
                {"6", "2024-03-10 07:30:00+00"},
                {"7", "1960-07-01 16:00:00+00"},
                {"8", "2024-07-15 17:00:00+00"},
                {"9", "1960-07-01 12:00:00+00"}});
  const auto zoned = [&] { return run_in_zones("America/New_York", ""); };
  EXPECT_THAT(drift_of(zoned()), ElementsAre("changed 8", "changed 9"));
  spec.primary_key = {"id", "at"};
  spec.where = "id <> 6";
  EXPECT_THAT(drift_of(zoned()), ElementsAre("extra 8,2024-07-15T13:00:00", "extra 9,1960-07-01T08:00:00",
                                             "missing 8,2024-07-15T12:00:00", "missing 9,1960-07-01T12:00:00"));
  spec.where = "id < 6";
  spec.primary_key.clear();
  for (const auto scheme : {std::optional<HashScheme>(), std::optional(HashScheme::sha256)}) {
    spec.hash = scheme;
    expect_equal_by_checksum(zoned());
  }
}

TEST_P(Shaping, ReadsWatermarksInLocalTime) {
  const auto now = std::chrono::floor<std::chrono::seconds>(SystemClock().now());
  const auto at = [&](std::chrono::minutes offset) { return fmt::format("{:%F %T}", now + offset); };
  // Tokyo is 9 hours ahead, and Kolkata 5.5.
  load("t", {kId, kText, {"at", Type::timestamp}},
       {{"1", "fresh", at(9h)}, {"2", "stale", at(0h)}, {"3", "a", at(4h)}, {"4", "behind", at(4h)}},
       {{"3", "a", at(30min)}, {"4", "fresh", at(330min)}});
  spec.watermark_column = "at";
  spec.grace = 15min;
  const CheckResult result = run_in_zones("Asia/Tokyo", "Asia/Kolkata");
  EXPECT_THAT(drift_of(result), ElementsAre("missing 2"));
  EXPECT_EQ(result.rows_in_flight, 2);
}

TEST_P(Shaping, CountsEqualRowsWithoutAKeyAndHidesThem) {
  const std::vector<Spelt> common{"1", "secret", "0.5"};
  const std::vector<Spelt> nulls{{}, {}, {}};
  const std::vector<Spelt> lengthy{"2", std::string(100, 'x'), "1.5"};
  load("t", {kId, kText, {"x", Type::real}}, {common, common, common, common, nulls, nulls, lengthy, {"3", "a", "1"}},
       {common, nulls, nulls, lengthy, lengthy, lengthy, {"3", "A", "1"}});
  spec.primary_key.clear();
  spec.max_drift_keys = 1;
  for (const std::size_t room : {1U, 100U}) {
    const SystemClock clock;
    const auto ledger = new_ledger();
    Check running(spec,
                  make_opener(make_endpoint(source->connection(), clock), make_endpoint(target->connection(), clock)),
                  ledger, clock, {.max_suspects = room}, {});
    while (running.advance()) {
    }
    EXPECT_EQ(running.result().drift[DriftKind::missing], 4);
    EXPECT_EQ(running.result().drift[DriftKind::extra], 3);
    EXPECT_THAT(drift_of(running.result()), Each(MatchesRegex("(missing|extra) [0-9a-f]{16}")));
    EXPECT_THAT(save_ledger(*ledger), HasSubstr(R"("suspects":{})"));
  }
  spec.where = "id IS NULL";
  expect_equal_by_checksum(run(spec));
}

TEST_P(Shaping, TakesTheNewestOfPeerDbsVersions) {
  create_table(source_engine, *source, "t", {kId, kText}, {{"1", "new"}, {"2", "a"}, {"4", "a"}, {"5", "new"}});
  create_table(target_engine, *target, "t",
               {kId, kText, {"_peerdb_version", Type::integer}, {"_peerdb_is_deleted", Type::integer}},
               {{"1", "old", "0", "0"},
                {"1", "new", "10", "0"},
                {"1", "gone", "9", "1"},
                {"2", "a", "0", "0"},
                {"2", "a", "5", "1"},
                {"3", "a", "0", "0"},
                {"3", "a", "5", "1"},
                {"4", "a", "7", "0"},
                {"4", "b", "7", "0"},
                {"5", "new", "1", "0"},
                {"5", "old", "2", "0"}});
  EXPECT_THAT(drift(), ElementsAre("changed 5", "duplicate 4", "missing 2"));
  spec.preset = Preset::none;
  EXPECT_THAT(drift(), AllOf(testing::Contains("duplicate 1"), testing::Contains("duplicate 3")));
}

INSTANTIATE_TEST_SUITE_P(Engines, Shaping, Shaping::pairs(), EnginePair::name);

}  // namespace
}  // namespace driftd
