#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace driftd {

enum class Format : std::uint8_t { text, json, markdown, html, csv };

// In the order of Format.
inline constexpr std::array<std::string_view, 5> kFormatNames{"text", "json", "markdown", "html", "csv"};

[[nodiscard]] constexpr std::string_view name_of(Format format) {
  return kFormatNames.at(static_cast<std::size_t>(format));
}

[[nodiscard]] constexpr std::optional<Format> format_named(std::string_view name) {
  const auto* const found = std::ranges::find(kFormatNames, name);
  return found == kFormatNames.end() ? std::nullopt : std::optional(static_cast<Format>(found - kFormatNames.begin()));
}

}  // namespace driftd
