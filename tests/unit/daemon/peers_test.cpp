#include "daemon/service/peers.h"

#include <gtest/gtest.h>

#include <map>
#include <string>
#include <vector>

namespace driftd {
namespace {

constexpr int kComparisons = 300;

Peer peer(const std::string& name, std::int64_t revision, const std::string& definition = "d") {
  Offers offers;
  for (int index = 0; index < kComparisons; ++index) offers[std::to_string(index)] = {"data", definition};
  return {.writer = name, .live = true, .revision = revision, .offers = offers};
}

TEST(Peers, ShareEvenlyAndOnlyTheShareOfOneThatDiesMoves) {
  Peers peers;
  EXPECT_TRUE(peers.update({peer("a", 1), peer("b", 2), peer("c", 3)}));
  std::map<std::string, std::string> heirs;
  std::map<std::string, int> shares;
  for (int index = 0; index < kComparisons; ++index) {
    ++shares[heirs[std::to_string(index)] = peers.heir_of(std::to_string(index))];
  }
  for (const char* name : {"a", "b", "c"}) EXPECT_GT(shares[name], kComparisons / 4);

  EXPECT_FALSE(peers.update({{"a", "", true, 1}, {"b", "", true, 2}, {"c", "", true, 3}}));
  EXPECT_TRUE(peers.update({{"a", "", true, 1}, {"b", "", true, 2}, {"c", "", false, 3}}));
  EXPECT_EQ(peers.find("c"), nullptr);
  for (const auto& [name, heir] : heirs) EXPECT_EQ(peers.heir_of(name) == heir, heir != "c");
}

TEST(Peers, AFamilyStaysTogether) {
  std::vector both{peer("a", 1), peer("b", 2)};
  for (Peer& each : both) {
    for (auto& offer : *each.offers) offer.second.family = "orders";
  }
  Peers peers;
  peers.update(both);
  for (int index = 1; index < kComparisons; ++index)
    EXPECT_EQ(peers.heir_of(std::to_string(index)), peers.heir_of("0"));
}

TEST(Peers, TheNewestDefinitionWinsAmongThoseThatOfferAComparison) {
  Peer newest = peer("b", 2, "new");
  newest.offers->erase("0");
  Peers peers;
  peers.update({peer("a", 1), newest});
  EXPECT_EQ(peers.heir_of("0"), "a");
  for (int index = 1; index < kComparisons; ++index) EXPECT_EQ(peers.heir_of(std::to_string(index)), "b");
  EXPECT_EQ(peers.heir_of("unknown"), "");
}

}  // namespace
}  // namespace driftd
