#include <gmock/gmock.h>

#include "core/result_json.h"

namespace driftd {
namespace {

using testing::HasSubstr;
using testing::Not;

// Each key and value in it has the word "private", or the digits 987.
CheckResult explained() {
  const std::vector<KeyPart> key{{KeyPart::Type::text, "private key"}};
  const ColumnStatistics statistics{9, 1, 7, "private least", "private most", 987.5};
  CheckResult result{.comparison = "orders", .state = State::drift, .lost_table = true, .drift_tolerated = 1};
  result.drift[DriftKind::changed] = 2;
  result.drift_keys = {{.key = key, .columns = {"note"}, .print = "0123abcd", .acknowledged = true}};
  result.gate_notes = {"1 row acknowledged"};
  result.explanation = {
      .key_columns = {"id"},
      .drift_by_column = {{"note", 2}},
      .causes = {{Cause::Kind::gap, "id", 5, "missing rows", {key}, "from private to private"},
                 {Cause::Kind::letter_case, "", 2, "only the case"}},
      .key_map = {"id", {KeyPart::Type::integer, "987"}, {KeyPart::Type::integer, "1987"}, {result.drift, {}}},
      .columns = {"note", "total"},
      .rows = {{key, DriftKind::missing, RowDiff::Values{"private value", std::nullopt}, std::nullopt, {1}}}};
  result.schema_changes = {{SchemaChange::Kind::nullability, "note", "NULL", "NOT NULL"}};
  result.statistics = {{"note", statistics, {3, 2}, 0.25, true}};
  result.checks = {{"fine", "source", true, 4, "4 rows"}, {"broken", "target", false, 1, "1 NULL"}};
  result.estimate = Estimate{100, 2, 99, 0.1, 0.3};
  return result;
}

TEST(ResultFields, TheStoredFormHoldsThemAllAndOnlyItHasPrints) {
  CheckResult result = explained();
  EXPECT_EQ(result_from_json(to_stored_json(result)), result);
  const CheckResult shown = result_from_json(to_json(result));
  result.drift_keys[0].print.clear();
  EXPECT_EQ(shown, result);
  EXPECT_THAT(to_json(result), HasSubstr(R"({"kind":"case","column":null,"rows":2,"detail":"only the case")"));
}

TEST(ResultFields, SummariesHoldNoKeyAndNoValue) {
  const CheckResult result = result_from_json(to_stored_json(explained()));
  for (const std::string& json : {to_summary_json(result), to_compact_json(result)}) {
    EXPECT_THAT(json, Not(testing::ContainsRegex("private|987|0123abcd")));
    const CheckResult summary = result_from_json(json);
    EXPECT_EQ(summary.explanation.causes.at(0).detail, "missing rows");
    EXPECT_EQ(summary.checks.back(), result.checks.back());
    EXPECT_EQ(summary.drift_tolerated, 1);
  }
}

}  // namespace
}  // namespace driftd
