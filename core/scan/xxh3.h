#pragma once

#define XXH_INLINE_ALL
// With GCC it would otherwise read through a cast, and the optimiser may then hash a word before it is stored.
#define XXH_FORCE_MEMORY_ACCESS 0
#include <xxhash.h>

#include <cstdint>
#include <string_view>

namespace driftd {

// Lookup3's functions, several times as fast.
struct Xxh3 {
  static std::uint64_t hash(std::string_view bytes, std::uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
  }
  static std::uint64_t hash(std::uint64_t word, std::size_t size, std::uint64_t seed) {
    return XXH3_64bits_withSeed(&word, size, seed);
  }
  static std::uint64_t hash(std::int32_t number, std::uint64_t seed) {
    return XXH3_64bits_withSeed(&number, sizeof number, seed);
  }
};

}  // namespace driftd
