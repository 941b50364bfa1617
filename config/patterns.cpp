#include "config/patterns.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <clocale>

#include "core/error.h"
#include "core/values/text.h"

namespace driftd {
namespace {

constexpr std::size_t kMostParts = 3;

// At the dots outside double quotes, which stay.
std::vector<std::string> split_name(std::string_view text) {
  std::vector<std::string> parts(1);
  bool quoted = false;
  for (const char c : text) {
    quoted = quoted != (c == '"');
    c == '.' && !quoted ? void(parts.emplace_back()) : parts.back().push_back(c);
  }
  if (quoted) throw Error(ErrorKind::config, "a double quote is not closed");
  return parts;
}

bool is_quoted(std::string_view part) { return part.size() > 1 && part.starts_with('"') && part.ends_with('"'); }

std::string unquoted(const std::string& part) {
  return is_quoted(part) ? boost::algorithm::replace_all_copy(part.substr(1, part.size() - 2), "\"\"", "\"") : part;
}

std::string filled(std::string_view text, std::string_view schema, std::string_view table) {
  std::string name;
  while (!text.empty()) {
    if (consume(text, "{schema}")) {
      name += schema;
    } else if (consume(text, "{table}")) {
      name += table;
    } else if (text.front() == '{' || text.front() == '}') {
      throw Error(ErrorKind::config, "only {schema} and {table} may stand in braces");
    } else {
      name += text.front();
      text.remove_prefix(1);
    }
  }
  return name;
}

}  // namespace

TablePattern::TablePattern(std::string_view text) : whole_{.text = std::string(text)} {
  for (const std::string& part : split_name(text)) parts_.push_back({unquoted(part), is_quoted(part)});
  if (parts_.size() > kMostParts || std::ranges::any_of(parts_, &std::string::empty, &Part::text))
    throw Error(ErrorKind::config, "expected a pattern such as orders_*, public.* or catalog.schema.*");
}

bool TablePattern::Part::matches(std::string_view name) const {
  if (quoted) return name == text;
  if (!is_wild()) return case_folded(text) == case_folded(name);
  // Only * and ? are special.
  const std::string glob = boost::algorithm::replace_all_copy(case_folded(text), "[", "[[]");
  const std::string folded = case_folded(name);
  // So that ? takes a character, and not one of its bytes.
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(unicode);
  const bool found = fnmatch(glob.c_str(), folded.c_str(), FNM_NOESCAPE) == 0;
  uselocale(before);
  return found;
}

bool TablePattern::matches(std::string_view schema, std::string_view table) const {
  return parts_.back().matches(table) && (parts_.size() == 1 || parts_[parts_.size() - 2].matches(schema));
}

std::string fill_template(std::string_view text, std::string_view schema, std::string_view table, bool quoting) {
  std::vector<std::string> parts = split_name(text);
  for (std::string& part : parts) {
    const bool was_quoted = is_quoted(part);
    part = filled(unquoted(part), schema, table);
    if (quoting && (was_quoted || part.find_first_of(".\"") != std::string::npos))
      part = fmt::format("\"{}\"", boost::algorithm::replace_all_copy(part, "\"", "\"\""));
  }
  return fmt::to_string(fmt::join(parts, "."));
}

}  // namespace driftd
