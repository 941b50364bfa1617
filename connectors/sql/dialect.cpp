#include "connectors/sql/dialect.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/locale/utf.hpp>

#include "core/error.h"

namespace driftd {
namespace {

[[noreturn]] void lacks_native_hash() { throw Error(ErrorKind::query, "the server does not have the native hash"); }

}  // namespace

std::string HashDialect::native_term(const PlannedColumn& /*planned*/, const ColumnSeeds& /*seeds*/) const {
  lacks_native_hash();
}

std::string HashDialect::native_xor(std::span<const std::string> /*terms*/) const { lacks_native_hash(); }

std::string HashDialect::native_mix(std::int32_t /*salt*/, const std::string& /*terms*/) const { lacks_native_hash(); }

std::string HashDialect::among(const std::string& integer, std::span<const std::int64_t> list) const {
  return list.empty() ? "false" : fmt::format("({} IN ({}))", integer, fmt::join(list, ","));
}

std::string HashDialect::concatenated(std::span<const std::string> texts) const {
  return fmt::to_string(fmt::join(texts, " || "));
}

std::string HashDialect::bit_and(const std::string& hash, std::uint64_t mask) const {
  return fmt::format("({} & {})", hash, mask);
}

std::string HashDialect::shifted_right(const std::string& integer, int bits) const {
  return fmt::format("(coalesce(CAST({} AS bigint), 0) >> {})", integer, bits);
}

std::string Dialect::identifier(std::string_view name) const { return quoted_name(name); }

std::string Dialect::without_trailing_zeros(const std::string& text) const {
  return fmt::format("rtrim({}, '0')", text);
}

// SQLite uses an index for only one of them in a SELECT.
std::string Dialect::select_bounds(const std::string& value, const std::string& relation) const {
  return fmt::format("SELECT (SELECT min({0}) FROM {1}), (SELECT max({0}) FROM {1})", value, relation);
}

std::string Dialect::is_not_true(const std::string& condition) const {
  return fmt::format("({}) IS NOT TRUE", condition);
}

std::string Dialect::among_tuples(const std::string& expressions, const std::string& tuples) const {
  return fmt::format("({}) IN (VALUES {})", expressions, tuples);
}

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
