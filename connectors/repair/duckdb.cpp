#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "connectors/repair/spelling.h"
#include "core/values/nested.h"
#include "core/values/text.h"

namespace driftd::repair {
namespace {

// A value, or an element of a list, as an expression that casts to the column's type.
std::string uncast(const Column& column, std::string text) {
  if (column.kind == Kind::bytes && text.starts_with("\\x"))
    return fmt::format("unhex({})", quoted_with('\'', text.substr(2)));
  if (column.kind == Kind::interval) std::erase(text, '+');
  if ((column.kind == Kind::date || column.kind == Kind::timestamp) && text.ends_with(" BC")) {
    text.resize(text.size() - 3);
    text.insert(std::min(text.find(' '), text.size()), " (BC)");
  }
  std::string literal = is_printable(text) ? quoted_with('\'', text) : fmt::format("decode(unhex('{}'))", to_hex(text));
  return column.kind == Kind::json ? fmt::format("CAST({} AS JSON)", literal) : literal;
}

class DuckdbSpelling final : public Spelling {
 public:
  using Spelling::Spelling;

  // The catalogue shows a generated column only in the table's SQL. A foreign key cannot cascade.
  [[nodiscard]] Questions questions() const override {
    const auto parts = readings_of(table().relation).front();
    const std::string named = fmt::format(
        "database_name = current_database() AND lower(schema_name) = lower({}) AND lower(table_name) = lower({})",
        quoted_with('\'', parts[parts.size() - 2]), quoted_with('\'', parts.back()));
    return {.obstacles = fmt::format("SELECT 'is a view' WHERE NOT EXISTS (FROM duckdb_tables() WHERE {})", named),
            .columns = fmt::format(
                "SELECT column_name, is_nullable, column_default IS NOT NULL, len(list_filter([column_name, '\"' || "
                "replace(column_name, '\"', '\"\"') || '\"'], lambda n: contains(replace(sql, '(', ', '), ', ' || "
                "replace(n || ' ' || data_type, '(', ', ') || ' GENERATED ALWAYS'))) > 0, 0, 0, '' "
                "FROM duckdb_columns(), (SELECT sql FROM duckdb_tables() WHERE {0}) WHERE {0}",
                named),
            .unique = fmt::format("SELECT constraint_index, unnest(constraint_column_names) FROM duckdb_constraints() "
                                  "WHERE {} AND constraint_type IN ('PRIMARY KEY', 'UNIQUE')",
                                  named),
            .cascades = "SELECT '' WHERE false"};
  }

  [[nodiscard]] Phrases phrases() const override {
    return {.opening = "SET TimeZone = 'UTC';\nBEGIN;\n", .closing = "COMMIT;\nRESET TimeZone;\n"};
  }

  [[nodiscard]] std::vector<Column> witnesses() const override {
    std::vector<std::string> texts;
    for (const Column& column : table().info.columns) texts.push_back(quoted_name(column.name) + "::VARCHAR");
    return {{.expression = fmt::format("sha256(to_json([{}]))", fmt::join(texts, ", ")), .kind = Kind::text}};
  }

  [[nodiscard]] std::optional<std::string> some_of(const std::string& match, std::size_t count) const override {
    return by_row_id("rowid", match, count);
  }

 private:
  [[nodiscard]] std::optional<std::string> text(const Column& column, std::string_view text) const override {
    const auto tokens = column.array ? parse_array(text, false) : std::nullopt;
    if (!is_utf8(text) || (column.array && !tokens)) return std::nullopt;
    if (column.type == "BOOLEAN" && (text == "0" || text == "1")) return text == "1" ? "true" : "false";
    const auto element = [&](const std::string& spelt) { return uncast(column, spelt); };
    std::string value = tokens ? bracketed(*tokens, element) : uncast(column, with_offset(column, text));
    return column.type == "VARCHAR" || column.type == "JSON" ? value : as_stored(column, "", value);
  }
};

}  // namespace

std::unique_ptr<Spelling> duckdb_spelling(const SqlTable& table) { return std::make_unique<DuckdbSpelling>(table); }

}  // namespace driftd::repair
