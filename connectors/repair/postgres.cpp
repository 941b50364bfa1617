#include <fmt/format.h>

#include <algorithm>

#include "connectors/postgres/dialect.h"
#include "connectors/repair/spelling.h"

namespace driftd::repair {
namespace {

std::string escaped(std::string_view text) {
  if (is_printable(text) && text.find('\\') == std::string_view::npos) return quoted_with('\'', text);
  std::string literal;
  for (const char c : postgres::literal(text)) {
    if (c == '\n') {
      literal += "\\n";
    } else if (is_control(c)) {
      literal += fmt::format("\\x{:02x}", static_cast<int>(c));
    } else {
      literal += c;
    }
  }
  return literal;
}

class PostgresSpelling final : public Spelling {
 public:
  using Spelling::Spelling;

  [[nodiscard]] Questions questions() const override {
    const std::string oid = postgres::literal(table().relation) + "::regclass";
    return {
        .obstacles = fmt::format(
            "SELECT 'is on a standby, which takes no writes' WHERE pg_is_in_recovery() UNION ALL "
            "SELECT 'is a view or a foreign table' FROM pg_class WHERE oid = {0} AND relkind NOT IN ('r', 'p') "
            "UNION ALL SELECT 'has tables that inherit from it' FROM pg_inherits JOIN pg_class c ON c.oid = inhparent "
            "WHERE c.oid = {0} AND relkind = 'r'",
            oid),
        .columns =
            fmt::format("SELECT attname, (NOT attnotnull AND NOT typnotnull)::int, "
                        "(atthasdef OR attidentity <> '' OR typdefault IS NOT NULL)::int, (attgenerated <> '')::int, "
                        "(attidentity = 'a')::int, 0, '' FROM pg_attribute JOIN pg_type t ON t.oid = atttypid "
                        "WHERE attrelid = {} AND attnum > 0 AND NOT attisdropped",
                        oid),
        .unique =
            fmt::format("SELECT indexrelid, attname FROM pg_index CROSS JOIN unnest(indkey[0:indnkeyatts - 1]) AS k "
                        "LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = k "
                        "WHERE indrelid = {} AND indisunique AND indimmediate AND indpred IS NULL",
                        oid),
        .cascades = fmt::format("SELECT conrelid::regclass FROM pg_constraint WHERE confdeltype IN ('c', 'n', 'd') AND "
                                "(confrelid = {0} OR confrelid IN (SELECT relid FROM pg_partition_tree({0})))",
                                oid)};
  }

  [[nodiscard]] Phrases phrases() const override {
    return {.opening =
                "BEGIN;\nSET LOCAL client_encoding = 'UTF8';\nSET LOCAL TimeZone = 'UTC';\n"
                "SET LOCAL DateStyle = 'ISO';\nSET LOCAL IntervalStyle = 'postgres';\n"
                "SET LOCAL extra_float_digits = 3;\nSET LOCAL bytea_output = 'hex';\nSET LOCAL row_security = off;\n"
                "SET CONSTRAINTS ALL DEFERRED;\n",
            .overriding = " OVERRIDING SYSTEM VALUE"};
  }

  [[nodiscard]] std::vector<Column> witnesses() const override {
    return {{.expression = fmt::format("encode(sha256(textsend(ROW({}.*)::text)), 'hex')", table().relation),
             .kind = Kind::text}};
  }

  // A position is unique only within a partition.
  [[nodiscard]] std::optional<std::string> some_of(const std::string& match, std::size_t count) const override {
    return fmt::format("{1} AND (tableoid, ctid) IN (SELECT tableoid, ctid FROM {0} WHERE {1} LIMIT {2})",
                       table().relation, match, count);
  }

 private:
  [[nodiscard]] std::optional<std::string> text(const Column& column, std::string_view text) const override {
    if (!is_plain_text(text)) return std::nullopt;
    if (column.type == "boolean" && (text == "0" || text == "1")) return text == "1" ? "true" : "false";
    const std::string literal = escaped(with_offset(column, text));
    // The text of an amount would be read by the session's locale.
    return column.type == "money" ? literal + "::numeric::money" : literal;
  }
};

}  // namespace

std::unique_ptr<Spelling> postgres_spelling(const SqlTable& table) { return std::make_unique<PostgresSpelling>(table); }

}  // namespace driftd::repair
