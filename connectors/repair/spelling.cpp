#include "connectors/repair/spelling.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/values/number.h"
#include "core/values/rule.h"
#include "core/values/text.h"

namespace driftd::repair {

std::optional<std::string> Spelling::constant(const Column& column, const Value& value) const {
  if (is_null(value)) return "NULL";
  if (const auto* number = std::get_if<double>(&value)) return real(column, *number);
  if (const auto* binary = std::get_if<Bytes>(&value)) return bytes(to_hex(binary->data));
  std::string spelt;
  append_canonical({}, value, spelt);
  const bool bare = std::holds_alternative<std::int64_t>(value) && (column.kind == Kind::integer || column.loose);
  return bare ? spelt : text(column, spelt);
}

std::optional<std::string> Spelling::real(const Column& column, double number) const {
  std::string spelt = number == 0 && std::signbit(number) ? "-" : "";
  append_float(number, column.kind == Kind::float32, spelt);
  return text(column, spelt);
}

std::string Spelling::as_stored(const Column& column, const std::string& /*detail*/,
                                const std::string& constant) const {
  return fmt::format("CAST({} AS {})", constant, column.type);
}

std::string Spelling::unchanged(std::span<const Value> witnessed) const {
  return fmt::format("{} = {}", witnesses().front().expression,
                     quoted_with('\'', std::get<Text>(witnessed.front()).data));
}

std::optional<std::string> Spelling::by_row_id(const std::string& name, const std::string& match,
                                               std::size_t count) const {
  const auto hides_it = [&](const Column& column) { return same_ignoring_case(column.name, name); };
  if (std::ranges::any_of(table_.info.columns, hides_it)) return std::nullopt;
  return fmt::format("{0} IN (SELECT {0} FROM {1} WHERE {2} LIMIT {3})", name, table_.relation, match, count);
}

bool is_utf8(std::string_view text) {
  std::string plain(text);
  std::ranges::replace(plain, '\0', ' ');
  return is_plain_text(plain);
}

bool is_printable(std::string_view text) { return is_plain_text(text) && std::ranges::none_of(text, is_control); }

std::string with_offset(const Column& column, std::string_view text) {
  const bool bare =
      !text.empty() && is_digit(text.back()) && text.find_first_of("+-", text.find(':')) == std::string_view::npos;
  return fmt::format("{}{}", text, column.zoned && !column.array && bare ? "+00" : "");
}

std::string bracketed(const std::vector<ArrayToken>& tokens,
                      const std::function<std::string(const std::string&)>& spell_element) {
  std::string list;
  for (const ArrayToken& token : tokens) {
    if (!list.empty() && list.back() != '[' && token.type != ArrayToken::Type::close) list += ", ";
    if (token.type == ArrayToken::Type::element) {
      list += spell_element(token.text);
    } else if (token.type == ArrayToken::Type::null) {
      list += "null";
    } else {
      list += token.type == ArrayToken::Type::open ? '[' : ']';
    }
  }
  return list;
}

}  // namespace driftd::repair
