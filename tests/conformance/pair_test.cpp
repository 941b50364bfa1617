#include <fmt/chrono.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/conformance/engine_pair.h"

namespace driftd {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

std::string ago(std::chrono::seconds age) {
  return fmt::format("{:%F %T}+00", std::chrono::floor<std::chrono::seconds>(SystemClock().now()) - age);
}

std::string series(std::string_view table, int rows) {
  return fmt::format(
      "INSERT INTO {} WITH RECURSIVE r(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM r WHERE i < 199) "
      "SELECT a.i * 200 + b.i - 100, 'v' FROM r a, r b WHERE a.i * 200 + b.i < {};",
      table, rows);
}

using Pair = EnginePair;

TEST_P(Pair, RowsFreshOnEitherSideAreInFlightWithoutBeingRead) {
  const std::string old = ago(2h);
  const std::string fresh = ago(1min);
  load("t", {{"id", Type::text}, {"v", Type::text}, {"at", Type::instant}},
       {{"same", "a", old},
        {"updated", "new", fresh},
        {"inserted", "a", fresh},
        {"ahead", "old", old},
        {"never", "a", {}}},
       {{"same", "a", old}, {"updated", "old", old}, {"ahead", "new", fresh}, {"never", "a", {}}});
  ComparisonSpec spec = comparison_of_t();
  spec.watermark_column = "at";
  spec.grace = 15min;
  const CheckResult result = run(spec);
  EXPECT_EQ(result.state, State::in_sync);
  EXPECT_EQ(result.rows_in_flight, 3);
  EXPECT_EQ(result.rows_checked, 2);
  EXPECT_EQ(result.rows_compared, 0);
}

TEST_P(Pair, RowsThatALoaderMarksAsDeletedAreAbsent) {
  create_table(source_engine, *source, "t", {{"id", Type::integer}}, {{"1"}, {"2"}, {"3"}});
  create_table(target_engine, *target, "t",
               {{"id", Type::integer},
                {"_FIVETRAN_DELETED", Type::boolean},
                {"__deleted", Type::text},
                {"_sdc_deleted_at", Type::instant}},
               {{"1", {}, {}, {}},
                {"1", "1", {}, {}},
                {"2", "0", "false", {}},
                {"3", "0", "true", {}},
                {"4", "0", {}, ago(1h)}});
  EXPECT_THAT(drift_of(run(comparison_of_t())), ElementsAre("missing 3"));
}

TEST_P(Pair, NarrowsRangesOfAnIntegerKeyToTheDriftedRows) {
  const std::string create = "CREATE TABLE t (id bigint, v text); CREATE INDEX by_id ON t (id);" + series("t", 30'000);
  source->execute(create + "INSERT INTO t VALUES (NULL, 'a'); ANALYZE t");
  target->execute(create +
                  "INSERT INTO t VALUES (NULL, 'b'), (40000, 'v'); DELETE FROM t WHERE id = -100; UPDATE t SET v = 'w' "
                  "WHERE id = 12345");
  ComparisonSpec spec = comparison_of_t();
  spec.leaf_size = 4;
  const CheckResult result = run(spec);
  EXPECT_THAT(drift_of(result), ElementsAre("changed 12345", "changed NULL", "extra 40000", "missing -100"));
  EXPECT_LE(result.rows_compared, 4 * spec.leaf_size);
}

TEST_P(Pair, CountsStayExactPastTheKeysThatAreListed) {
  source->execute("CREATE TABLE t (id bigint PRIMARY KEY, v text);" + series("t", 3000));
  target->execute("CREATE TABLE t (id bigint, v text);" + series("t", 2500) + "UPDATE t SET v = 'w' WHERE id >= 400");
  ComparisonSpec spec = comparison_of_t();
  spec.max_drift_keys = 10;
  for (const int rounds : {0, 1}) {
    spec.recheck = RecheckSpec{{}, rounds};
    const CheckResult result = run(spec, {.max_suspects = 50});
    EXPECT_EQ(result.drift[DriftKind::missing], 500);
    EXPECT_EQ(result.drift[DriftKind::changed], 2000);
    EXPECT_EQ(result.drift_keys.size(), 10);
  }
}

INSTANTIATE_TEST_SUITE_P(Engines, Pair, EnginePair::all(), EnginePair::name);

}  // namespace
}  // namespace driftd
