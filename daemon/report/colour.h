#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

namespace driftd {

// A terminal's own numbers.
enum class Style : std::uint8_t { bold = 1, red = 31, green = 32, yellow = 33, cyan = 36 };

[[nodiscard]] inline std::string painted(bool coloured, Style style, std::string_view text) {
  return coloured ? fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(style), text) : std::string(text);
}

// Of standard output.
[[nodiscard]] inline bool wants_colour() {
  const auto environment = [](const char* name) {
    const char* const value = std::getenv(name);
    return std::string_view(value == nullptr ? "" : value);
  };
  return isatty(STDOUT_FILENO) != 0 && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
}

}  // namespace driftd
