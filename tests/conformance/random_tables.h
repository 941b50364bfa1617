#pragma once

#include <cstdint>
#include <random>

#include "tests/conformance/engines.h"

namespace driftd {

// Makes awkward values, each spelt as a drift report spells a key, so that equal values have equal texts.
class RandomValues {
 public:
  explicit RandomValues(std::uint64_t seed) : random_(seed) {}

  [[nodiscard]] std::uint64_t below(std::uint64_t limit) { return random_() % limit; }
  template <typename List>
  [[nodiscard]] auto one_of(const List& list) {
    return list.at(below(list.size()));
  }

  [[nodiscard]] std::string value(Type type);
  // NULL one time in eight.
  [[nodiscard]] Spelt nullable(Type type) { return below(8) == 0 ? Spelt() : value(type); }

 private:
  [[nodiscard]] std::string digits(std::uint64_t count, std::string_view alphabet = "0123456789");
  [[nodiscard]] std::string number(std::uint64_t most_digits, std::uint64_t most_decimals);
  [[nodiscard]] std::string text();
  [[nodiscard]] std::string date();
  [[nodiscard]] std::string time();

  std::mt19937_64 random_;
};

}  // namespace driftd
