#pragma once

#include <string>
#include <string_view>

namespace driftd::http {

// For the text of an HTML element or of a Slack message. Not for an attribute.
[[nodiscard]] inline std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char character : text) {
    if (character == '&') {
      escaped += "&amp;";
    } else if (character == '<') {
      escaped += "&lt;";
    } else if (character == '>') {
      escaped += "&gt;";
    } else {
      escaped += character;
    }
  }
  return escaped;
}

}  // namespace driftd::http
