#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace driftd {

// How much of a long value a scan keeps beside its digest.
inline constexpr std::size_t kShortExcerpt = 22;

[[nodiscard]] constexpr bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xc0U) == 0x80; }

// The start of a text, and the length of all of it.
struct Excerpt {
  std::string_view head;
  std::uint32_t bytes = 0;
  std::uint32_t characters = 0;

  [[nodiscard]] bool is_whole() const { return head.size() == bytes; }
};

// Splits no character.
[[nodiscard]] inline Excerpt excerpt_of(std::string_view text, std::size_t most_bytes = std::string_view::npos) {
  std::size_t size = std::min(text.size(), most_bytes);
  while (size > 0 && size < text.size() && continues_character(text[size])) --size;
  std::uint32_t continuations = 0;
  for (const char c : text) continuations += continues_character(c) ? 1 : 0;
  const auto bytes = static_cast<std::uint32_t>(text.size());
  return {text.substr(0, size), bytes, bytes - continuations};
}

}  // namespace driftd
