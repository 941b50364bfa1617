#include "daemon/status/privacy.h"

#include <gtest/gtest.h>

#include <array>

namespace driftd {
namespace {

TEST(Privacy, EachKindOfValueIsFoundAndRemovedAndKeysStay) {
  const CheckResult plain{
      .explanation = {.key_columns = {"id"}, .causes = {{.column = "id", .range = "from 1 to 9"}, {.column = "at"}}},
      .statistics = {{.column = "total", .target = {.rows = 9, .nulls = 1, .distinct = 3}}}};
  EXPECT_FALSE(has_values(plain));
  std::array revealing{plain, plain, plain};
  revealing[0].explanation.rows.emplace_back();
  revealing[1].explanation.causes[1].range = "from 2026-01-01 to 2026-01-02";
  revealing[2].statistics[0].target.mean = 1.5;
  for (const CheckResult& result : revealing) {
    EXPECT_TRUE(has_values(result));
    EXPECT_EQ(without_values(result), plain);
  }
}

}  // namespace
}  // namespace driftd
