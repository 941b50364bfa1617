#include "core/result_json.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/results.h"

namespace driftd {
namespace {

using namespace sample;
using testing::HasSubstr;

TEST(ResultJson, ReadsBackEveryField) {
  for (const CheckResult& result : {everything(), in_sync(1), CheckResult{.comparison = "new"}}) {
    EXPECT_EQ(result_from_json(to_json(result)), result);
    CheckResult keyless = result;
    keyless.drift_keys.clear();
    EXPECT_EQ(result_from_json(to_compact_json(result)), keyless);
  }
}

TEST(ResultJson, KeysKeepTheirTypesAndEveryDigit) {
  EXPECT_THAT(to_json(everything()),
              HasSubstr(R"({"key":[18446744073709551615,-9223372036854775808,"a\u0000\n'",null],"kind":"duplicate")"));
}

TEST(ResultJson, OnlyTheStateInSyncIsInSync) {
  for (const State state : kStates) {
    EXPECT_THAT(to_json(in_state(state, 1)),
                HasSubstr(state == State::in_sync ? "\"in_sync\":true" : "\"in_sync\":false"));
  }
}

TEST(ResultJson, SaysWhenKeysAreLeftOut) {
  EXPECT_THAT(to_json(missing({1, 2}, 1)), HasSubstr("\"drift_keys_capped\":false"));
  EXPECT_THAT(to_json(everything()), HasSubstr("\"drift_keys_capped\":true"));
}

TEST(ResultJson, ReplacesInvalidUtf8) { EXPECT_EQ(json_string("a\xff"), "\"a\uFFFD\""); }

TEST(ResultJson, RefusesWhatIsNoResult) {
  for (const char* text : {"", "[]", "{}", R"({"comparison":"a","state":"fine","mode":"full","duration_seconds":1})"}) {
    EXPECT_THROW(static_cast<void>(result_from_json(text)), Error) << text;
  }
}

TEST(IsoTime, ReadsDatesAndOffsetsButNoLocalTime) {
  EXPECT_EQ(iso_time(at(1) + Duration(7)), "2026-01-01T00:00:01.000007+00:00");
  EXPECT_EQ(parse_iso_time("2026-01-01"), at(0));
  EXPECT_EQ(parse_iso_time("2026-01-01T00:00:05Z"), at(5));
  EXPECT_EQ(parse_iso_time("2026-01-01T01:00:05.5+01:00"), at(5) + Duration(500000));
  for (const char* text : {"", "soon", "2026-02-30", "2026-01-01T00:00:05", "2026-01-01x"}) {
    EXPECT_EQ(parse_iso_time(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace driftd
