#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/sql/engine.h"
#include "core/values/nested.h"

namespace driftd::repair {

// Queries on what matters only to one who writes. A flag is 1 or 0.
struct Questions {
  std::string obstacles;  // Words for why the table cannot be repaired, such as "is a view".
  std::string columns;    // The name, and then the fields of ColumnFacts.
  std::string unique;     // An index and one of its columns, for those that are tested after each statement.
  std::string cascades;   // The tables whose rows a DELETE would change.
};

// The words in which statements differ.
struct Phrases {
  std::string opening;  // Starts the transaction, and fixes each setting that a constant or a guard depends on.
  std::string closing = "COMMIT;\n";
  std::string insert = "INSERT";
  std::string update = "UPDATE";
  std::string overriding;  // Lets an INSERT fill an identity column.
  std::string no_table;    // The FROM clause of a SELECT of constants.
};

// How one engine writes to one table. No constant holds a control character, which a client or a terminal could alter,
// or means something else under another string mode.
class Spelling {
 public:
  explicit Spelling(const SqlTable& table) : table_(table) {}
  virtual ~Spelling() = default;

  [[nodiscard]] virtual Questions questions() const = 0;
  [[nodiscard]] virtual Phrases phrases() const = 0;

  // To assign to the column, or to compare with it. Nothing when the engine has no such value.
  [[nodiscard]] std::optional<std::string> constant(const Column& column, const Value& value) const;
  // What the column holds once the constant is assigned. Where that would be refused, this fails or is another value.
  [[nodiscard]] virtual std::string as_stored(const Column& column, const std::string& detail,
                                              const std::string& constant) const;

  // What to read of a row so that `unchanged` can recognise it.
  [[nodiscard]] virtual std::vector<Column> witnesses() const = 0;
  // Holds for the rows in which every stored column is as it was. By default the one witness is a digest.
  [[nodiscard]] virtual std::string unchanged(std::span<const Value> witnessed) const;
  // Follows WHERE, and picks `count` of the rows that match. Nothing when such rows cannot be told apart.
  [[nodiscard]] virtual std::optional<std::string> some_of(const std::string& match, std::size_t count) const = 0;

 protected:
  [[nodiscard]] const SqlTable& table() const { return table_; }
  // A `some_of` by the engine's hidden column of that name.
  [[nodiscard]] std::optional<std::string> by_row_id(const std::string& name, const std::string& match,
                                                     std::size_t count) const;

 private:
  [[nodiscard]] virtual std::optional<std::string> text(const Column& column, std::string_view text) const = 0;
  [[nodiscard]] virtual std::optional<std::string> real(const Column& column, double number) const;
  [[nodiscard]] virtual std::string bytes(std::string_view hex) const { return table_.dialect->bytes_literal(hex); }

  const SqlTable& table_;
};

[[nodiscard]] constexpr bool is_control(char c) { return (c >= 0 && c < ' ') || c == '\x7f'; }
// NUL is allowed.
[[nodiscard]] bool is_utf8(std::string_view text);
// Whether the text is UTF-8 without control characters.
[[nodiscard]] bool is_printable(std::string_view text);
// With +00 behind it, if it is a time in UTC for a zoned column.
[[nodiscard]] std::string with_offset(const Column& column, std::string_view text);
// An array as JSON and DuckDB write it.
[[nodiscard]] std::string bracketed(const std::vector<ArrayToken>& tokens,
                                    const std::function<std::string(const std::string&)>& spell_element);

// The table must outlive each.
[[nodiscard]] std::unique_ptr<Spelling> postgres_spelling(const SqlTable& table);
[[nodiscard]] std::unique_ptr<Spelling> mysql_spelling(const SqlTable& table);
[[nodiscard]] std::unique_ptr<Spelling> duckdb_spelling(const SqlTable& table);
[[nodiscard]] std::unique_ptr<Spelling> sqlite_spelling(const SqlTable& table);

}  // namespace driftd::repair
