#include "connectors/sql/key_ranges.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/error.h"
#include "core/values/text.h"

namespace driftd {

bool can_bound_ranges(const PlannedColumn& planned) {
  const auto& [column, rule] = planned;
  if (column.array || rule.array) return false;
  if (column.kind == Kind::integer || column.whole) return rule.form == Form::integer || rule.form == Form::decimal;
  return (column.kind == Kind::text && rule.form == Form::text) ||
         (column.kind == Kind::bytes && rule.form == Form::bytes);
}

std::optional<std::string> bound_constant(const Dialect& dialect, const Column& key, const std::string& bound) {
  if (key.kind == Kind::text) {
    const auto literal = dialect.text_literal(bound);
    return literal ? std::optional(dialect.typed(*literal, key.expression_type)) : std::nullopt;
  }
  if (key.kind == Kind::bytes) {
    std::string bytes;
    return append_unhex(bound, bytes) ? std::optional(dialect.bytes_literal(bound)) : std::nullopt;
  }
  std::string_view rest = bound;
  std::ignore = consume_minus(rest);
  return !consume_digits(rest).empty() && rest.empty() ? std::optional(bound) : std::nullopt;
}

std::string compared_with_bound(const Dialect& dialect, const Column& key, std::string_view comparison,
                                const std::string& bound) {
  const auto constant = bound_constant(dialect, key, bound);
  if (!constant) throw Error(ErrorKind::internal, "a range of keys has an end that is no key");
  return fmt::format("{} {} {}", key.expression, comparison, *constant);
}

std::string key_ranges_condition(const Dialect& dialect, const Column& key, std::span<const KeyRange> ranges) {
  std::vector<std::string> terms;
  for (const auto& [from, to] : ranges) {
    const std::string below = to ? compared_with_bound(dialect, key, "<", *to) : "true";
    terms.push_back(from ? fmt::format("{} AND {}", compared_with_bound(dialect, key, ">=", *from), below)
                         : fmt::format("{} IS NULL OR {}", key.expression, below));
  }
  return fmt::format("({})", fmt::join(terms, " OR "));
}

}  // namespace driftd
