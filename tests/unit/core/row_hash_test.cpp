#include "core/scan/row_hash.h"

#include <gtest/gtest.h>

#include <set>

namespace driftd {
namespace {

std::uint64_t hash_of(const Value& amount) {
  const SidePlan plan{.columns = {{{.kind = Kind::decimal}, {.form = Form::decimal, .hashed_as = Form::decimal}}}};
  return RowHasher(plan, {.seed = 7}).row_hash({&amount, 1}, 0);
}

// An exponent keeps a text from the short way.
TEST(RowHash, APlainAmountHashesAsItsOtherSpellingsDo) {
  for (const std::string text : {"0", "-0", "-0.00", "7", "007.50", "-12345.678", "0.00000000000001", "10000.0001",
                                 "9999999999999999", "999999999999999.9", "99999999999999.9", "1.", ".5"}) {
    EXPECT_EQ(hash_of(Text{text}), hash_of(Text{text + "e0"})) << text;
  }
  EXPECT_EQ(hash_of(Text{"-12345.678"}), hash_of(Scaled{-12'345'678, 3}));
}

TEST(RowHash, TextsThatAreNearlyAmountsHashApart) {
  std::set<std::uint64_t> hashes;
  for (const auto* text : {"", "-", ".", "0", "123", "-123", "--123", "1.23", "12.3", "1.2.3", "1..23", "1-23"})
    EXPECT_TRUE(hashes.insert(hash_of(Text{text})).second) << text;
}

}  // namespace
}  // namespace driftd
