#include "connectors/sql/dialect.h"

#include <boost/locale/utf.hpp>

namespace driftd {

std::string quoted_with(char quote, std::string_view text) {
  std::string quoted(1, quote);
  for (const char c : text) quoted.append(c == quote ? 2 : 1, c);
  return quoted + quote;
}

bool is_plain_text(std::string_view text) {
  namespace utf = boost::locale::utf;
  for (const auto* at = text.begin(); at != text.end();) {
    const auto point = utf::utf_traits<char>::decode(at, text.end());
    if (point == 0 || point == utf::illegal || point == utf::incomplete) return false;
  }
  return true;
}

std::vector<std::vector<std::string>> readings_of(const std::string& table) {
  std::vector<std::string> parts(1);
  bool quoted = false;
  char previous = 0;
  for (const char c : table) {
    if (c == '"') {
      if (!quoted && previous == '"') parts.back() += c;
      quoted = !quoted;
    } else if (c == '.' && !quoted) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
    previous = c;
  }
  std::vector<std::vector<std::string>> readings;
  if (!quoted && parts.size() <= 3 && std::ranges::none_of(parts, &std::string::empty)) readings.push_back(parts);
  if (readings.empty() || parts.front() != table) readings.push_back({table});
  return readings;
}

std::string quoted_path(std::span<const std::string> parts) {
  std::string path;
  for (const std::string& part : parts) path += (path.empty() ? "" : ".") + quoted_name(part);
  return path;
}

}  // namespace driftd
