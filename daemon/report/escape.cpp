#include "daemon/report/escape.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "daemon/report/text.h"

namespace driftd {
namespace {

constexpr std::string_view kDigits = "0123456789";
// Some spreadsheets also act on the full-width forms.
constexpr std::array<std::string_view, 11> kFormulaStarts{"=",  "+",      "-",      "@",      "\t",    "\r",
                                                          "\n", "\uff1d", "\uff0b", "\uff0d", "\uff20"};

bool is_letter(char character) { return std::isalpha(static_cast<unsigned char>(character)) != 0; }

// Between letters, these marks make a host name, an emoji or a reference to an issue.
bool is_inert(std::string_view text, std::size_t at) {
  const char character = text[at];
  const char before = at > 0 ? text[at - 1] : ' ';
  const char after = at + 1 < text.size() ? text[at + 1] : ' ';
  if (character == '.' || character == ':') return after == ' ' || (kDigits.find(after) != kDigits.npos && at > 0);
  if (character == '-') return !is_letter(before) || is_letter(after);
  return std::isalnum(static_cast<unsigned char>(character)) != 0 ||
         std::string_view(" ,;%()+'").find(character) != std::string_view::npos;
}

bool skip_one(std::string_view& text, std::string_view of) {
  if (text.empty() || of.find(text.front()) == of.npos) return false;
  text.remove_prefix(1);
  return true;
}

bool skip_digits(std::string_view& text) {
  const std::size_t count = std::min(text.find_first_not_of(kDigits), text.size());
  text.remove_prefix(count);
  return count > 0;
}

bool looks_like_formula(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return !is_json_number(text) &&
         std::ranges::any_of(kFormulaStarts, [&](std::string_view start) { return text.starts_with(start); });
}

}  // namespace

std::string html_text(std::string_view text) {
  std::string escaped;
  for (const char character : printable(text)) {
    switch (character) {
      case '&':
        escaped += "&amp;";
        break;
      case '<':
        escaped += "&lt;";
        break;
      case '>':
        escaped += "&gt;";
        break;
      case '"':
        escaped += "&quot;";
        break;
      default:
        escaped += character;
    }
  }
  return escaped;
}

std::string markdown_code(std::string_view text) {
  if (text.empty()) return {};
  const std::string shown = printable(text);
  std::size_t longest = 0;
  for (std::size_t run = 0; const char character : shown) {
    run = character == '`' ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  // A reader takes one space off each end when both have one.
  const bool padded = longest > 0 || (shown.starts_with(' ') && shown.ends_with(' '));
  return fmt::format("{0}{1}{2}{1}{0}", std::string(longest + 1, '`'), padded ? " " : "", shown);
}

std::string markdown_phrase(std::string_view text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!is_inert(text, at)) return markdown_code(text);
  }
  return std::string(text);
}

std::string csv_field(const std::optional<std::string>& text) {
  if (!text) return {};
  const bool formula = looks_like_formula(*text);
  if (!formula && !text->empty() && text->find_first_of("\",;\t\r\n") == std::string::npos) return *text;
  std::string field = formula ? "\"'" : "\"";
  for (const char character : *text) field.append(character == '"' ? 2 : 1, character);
  return field + '"';
}

bool is_json_number(std::string_view text) {
  skip_one(text, "-");
  if (!skip_one(text, "0") && !skip_digits(text)) return false;
  if (skip_one(text, ".") && !skip_digits(text)) return false;
  if (!skip_one(text, "eE")) return text.empty();
  skip_one(text, "+-");
  return skip_digits(text) && text.empty();
}

}  // namespace driftd
