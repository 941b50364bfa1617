#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>

#include "connectors/repair/spelling.h"
#include "core/values/number.h"
#include "core/values/text.h"

namespace driftd::repair {
namespace {

constexpr int kExactDigits = 15;
constexpr int kMantissaBits = 53;
constexpr int kMostShift = 62;

// Some releases read a decimal fraction as its neighbour. All read whole numbers exactly, and round a quotient rightly.
std::string exact_float(double number) {
  const Decimal decimal = parse_decimal(fmt::to_string(number)).value_or(Decimal{});
  if (std::trunc(number) == number && std::abs(number) < 1e15) return fmt::format("{:.1f}", number);
  if (std::ssize(decimal.digits) <= kExactDigits && decimal.exponent < 0 && decimal.exponent >= -kExactDigits) {
    return fmt::format("({}{}.0 / 1{})", decimal.negative ? "-" : "", decimal.digits,
                       std::string(static_cast<std::size_t>(-decimal.exponent), '0'));
  }
  int exponent = 0;
  const auto mantissa = static_cast<std::int64_t>(std::ldexp(std::frexp(number, &exponent), kMantissaBits));
  exponent -= kMantissaBits;
  std::string product = fmt::format("CAST({} AS REAL)", mantissa);
  for (int left = std::abs(exponent); left > 0; left -= kMostShift)
    product += fmt::format(" {} (1 << {})", exponent < 0 ? '/' : '*', std::min(left, kMostShift));
  return fmt::format("({} /* {} */)", product, number);
}

// The type to which the column converts what it can, by SQLite's rules. Empty for none.
std::string_view affinity_of(const std::string& declared) {
  const auto has = [&](const char* part) { return boost::algorithm::icontains(declared, part); };
  if (has("INT")) return "NUMERIC";
  if (has("CHAR") || has("CLOB") || has("TEXT")) return "TEXT";
  if (has("BLOB") || declared.empty()) return "";
  return has("REAL") || has("FLOA") || has("DOUB") ? "REAL" : "NUMERIC";
}

class SqliteSpelling final : public Spelling {
 public:
  using Spelling::Spelling;

  // The detail is the declared type, but empty for ANY in a strict table. The rowid fills itself and is never NULL.
  [[nodiscard]] Questions questions() const override {
    const std::string name = quoted_with('\'', table().info.name);
    return {.obstacles = fmt::format("SELECT 'is a view or a virtual table' FROM pragma_table_list({}) WHERE type <> "
                                     "'table' UNION ALL SELECT 'is in a database of UTF-16' FROM pragma_encoding WHERE "
                                     "encoding <> 'UTF-8'",
                                     name),
            .columns = fmt::format(
                "SELECT name, NOT \"notnull\" AND NOT is_rowid, dflt_value IS NOT NULL OR is_rowid, hidden > 1, 0, 0, "
                "iif(upper(type) = 'ANY' AND (SELECT strict FROM pragma_table_list({0})), '', type) FROM (SELECT *, "
                "pk > 0 AND NOT EXISTS (SELECT 1 FROM pragma_index_list({0}) WHERE origin = 'pk') AS is_rowid "
                "FROM pragma_table_xinfo({0}))",
                name),
            .unique = fmt::format("SELECT l.name, i.name FROM pragma_index_list({}) l, pragma_index_info(l.name) i "
                                  "WHERE l.\"unique\" AND NOT l.partial",
                                  name),
            .cascades = fmt::format("SELECT t.name FROM sqlite_schema t, pragma_foreign_key_list(t.name) k WHERE "
                                    "t.type = 'table' AND k.\"table\" = {} COLLATE NOCASE AND "
                                    "k.on_delete NOT IN ('RESTRICT', 'NO ACTION')",
                                    name)};
  }

  // OR ABORT overrides a table's ON CONFLICT REPLACE, which would delete another row.
  [[nodiscard]] Phrases phrases() const override {
    return {.opening = "BEGIN IMMEDIATE;\n", .insert = "INSERT OR ABORT", .update = "UPDATE OR ABORT"};
  }

  // Against a CAST, a text is converted just as a numeric column would convert it.
  [[nodiscard]] std::string as_stored(const Column& column, const std::string& detail,
                                      const std::string& constant) const override {
    const std::string_view affinity = affinity_of(detail);
    if (!column.loose) return fmt::format("CAST({} AS INTEGER)", constant);
    if (affinity.empty() || constant.starts_with("x'")) return constant;
    if (affinity == "TEXT") return fmt::format("CAST({} AS TEXT)", constant);
    return fmt::format("iif(CAST({0} AS NUMERIC) = ({0} || '') OR typeof({0}) <> 'text', CAST({0} AS {1}), {0})",
                       constant, affinity);
  }

  // SQLite has no digest, so the values are spelt out. A unary plus keeps them from being converted.
  [[nodiscard]] std::vector<Column> witnesses() const override {
    std::vector<Column> columns;
    for (const Column& column : table().info.columns)
      columns.push_back({.expression = "+" + quoted_name(column.name), .kind = Kind::untyped, .loose = true});
    return columns;
  }

  [[nodiscard]] std::string unchanged(std::span<const Value> witnessed) const override {
    std::vector<std::string> terms;
    for (const Column& column : witnesses()) {
      const Value& value = witnessed[terms.size()];
      terms.push_back(fmt::format("{} IS {}{}", column.expression, constant(column, value).value(),
                                  std::holds_alternative<Text>(value) ? " COLLATE BINARY" : ""));
    }
    return fmt::to_string(fmt::join(terms, " AND "));
  }

  [[nodiscard]] std::optional<std::string> some_of(const std::string& match, std::size_t count) const override {
    return by_row_id("_rowid_", match, count);
  }

 private:
  // The concatenation drops the affinity that a CAST has.
  [[nodiscard]] std::optional<std::string> text(const Column& /*column*/, std::string_view text) const override {
    return is_printable(text) ? quoted_with('\'', text) : fmt::format("(CAST(x'{}' AS TEXT) || '')", to_hex(text));
  }

  [[nodiscard]] std::optional<std::string> real(const Column& /*column*/, double number) const override {
    if (std::isnan(number)) return "'NaN'";  // As a float it would become NULL.
    if (std::isinf(number)) return number > 0 ? "9e999" : "-9e999";
    return exact_float(number);
  }
};

}  // namespace

std::unique_ptr<Spelling> sqlite_spelling(const SqlTable& table) { return std::make_unique<SqliteSpelling>(table); }

}  // namespace driftd::repair
