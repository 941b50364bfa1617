#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace driftd {

[[nodiscard]] constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
[[nodiscard]] constexpr char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }

[[nodiscard]] constexpr bool same_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, ascii_lower, ascii_lower);
}

[[nodiscard]] constexpr std::string_view without_padding(std::string_view text) {
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

[[nodiscard]] constexpr std::string_view trimmed(std::string_view text) {
  text = without_padding(text);
  return text.substr(std::min(text.find_first_not_of(' '), text.size()));
}

// Removes `prefix`, in either letter case, when `text` starts with it.
constexpr bool consume(std::string_view& text, std::string_view prefix) {
  if (!same_ignoring_case(text.substr(0, prefix.size()), prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Removes and returns the leading digits.
constexpr std::string_view consume_digits(std::string_view& text) {
  const auto digits = text.substr(0, static_cast<std::size_t>(std::ranges::find_if_not(text, is_digit) - text.begin()));
  text.remove_prefix(digits.size());
  return digits;
}

// Removes a leading sign, and returns whether it was a minus.
constexpr bool consume_minus(std::string_view& text) { return !consume(text, "+") && consume(text, "-"); }

[[nodiscard]] bool is_ascii(std::string_view text);
// In lower case, letter by letter and whatever the language. Bytes that are not UTF-8 stay.
[[nodiscard]] std::string case_folded(std::string_view text);

// The byte that two hexadecimal digits spell. Negative when they are none.
[[nodiscard]] inline int hex_pair(char high, char low) {
  static constexpr auto kValues = [] {
    std::array<std::int16_t, 256> values{};
    for (std::size_t byte = 0; byte < values.size(); ++byte) {
      const auto digit = std::string_view("0123456789abcdef").find(ascii_lower(static_cast<char>(byte)));
      values[byte] = static_cast<std::int16_t>(digit < 16 ? static_cast<int>(digit) : -256);
    }
    return values;
  }();
  return (kValues[static_cast<unsigned char>(high)] * 16) + kValues[static_cast<unsigned char>(low)];
}

void append_hex(std::string_view bytes, std::string& out);
[[nodiscard]] std::string to_hex(std::string_view bytes);
// Returns false, leaving a part appended, unless `hex` is pairs of hexadecimal digits.
[[nodiscard]] bool append_unhex(std::string_view hex, std::string& out);

[[nodiscard]] std::string sha256(std::string_view bytes);
[[nodiscard]] std::string md5(std::string_view bytes);

}  // namespace driftd
