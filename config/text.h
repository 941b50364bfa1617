#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace driftd::config {

[[nodiscard]] std::string lower_case(std::string_view text);
[[nodiscard]] std::string_view trimmed(std::string_view text);

// Empty parts are kept.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, std::string_view separators);

// What stands before the first separator and, when there is one, what follows it.
[[nodiscard]] std::pair<std::string_view, std::optional<std::string_view>> cut(std::string_view text, char separator);

// Nothing unless the whole text is digits.
[[nodiscard]] std::optional<unsigned> parse_digits(std::string_view text, int base = 10);

// A finite number, whose digits may be grouped with underscores.
[[nodiscard]] std::optional<double> parse_decimal(std::string_view text);

[[nodiscard]] bool is_utf8(std::string_view text);

// For a message: in quotes, escaped, and shortened when long.
[[nodiscard]] std::string in_quotes(std::string_view text);

// The end of a message that names the candidate nearest to a misspelt word. Empty when none is near.
[[nodiscard]] std::string did_you_mean(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace driftd::config
