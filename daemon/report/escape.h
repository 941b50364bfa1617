#pragma once

#include <optional>
#include <string>
#include <string_view>

// Keeps any bytes text, in each format.
namespace driftd {

// For an element or a quoted attribute.
[[nodiscard]] std::string html_text(std::string_view text);

// A code span, in which GitHub makes no mention, link or emoji. Empty for empty text.
[[nodiscard]] std::string markdown_code(std::string_view text);
// As it is when it holds nothing that Markdown would act on, else a code span.
[[nodiscard]] std::string markdown_phrase(std::string_view text);

// NULL is empty and empty text is `""`. What a spreadsheet would take for a formula gets an apostrophe in front.
[[nodiscard]] std::string csv_field(const std::optional<std::string>& text);

[[nodiscard]] bool is_json_number(std::string_view text);

}  // namespace driftd
