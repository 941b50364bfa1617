#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/plan/plan.h"
#include "core/scan/row_hash.h"
#include "core/scan/scope.h"

namespace driftd {

// Spells the hashes of core/scan/row_hash.h in a server's SQL.
class HashDialect {
 public:
  virtual ~HashDialect() = default;

  // A 64-bit integer, never NULL. By default these throw the Error of a server that lacks a function.
  [[nodiscard]] virtual std::string native_term(const PlannedColumn& planned, const ColumnSeeds& seeds) const;
  [[nodiscard]] virtual std::string native_xor(std::span<const std::string> terms) const;
  [[nodiscard]] virtual std::string native_mix(std::int32_t salt, const std::string& terms) const;

  // The text of the portable schemes, or some text that reads as the same value. NULL for NULL.
  [[nodiscard]] virtual std::string text_of(const PlannedColumn& planned) const = 0;
  // The first 15 hex digits of the digest of a text's UTF-8, as an integer.
  [[nodiscard]] virtual std::string digest(HashScheme scheme, const std::string& text) const = 0;

  // A timestamp without a zone, moved by an integer expression of seconds. It keeps its type and its fraction.
  [[nodiscard]] virtual std::string plus_seconds(const std::string& timestamp, const std::string& seconds) const {
    return "(" + timestamp + " + " + seconds + " * INTERVAL '1' SECOND)";
  }

  // A subquery whose expressions are computed once, however often they are used.
  [[nodiscard]] virtual std::string computed_once(const std::string& select) const { return select; }
  // Whether a 64-bit integer is in a list that may be very long.
  [[nodiscard]] virtual std::string among(const std::string& integer, std::span<const std::int64_t> list) const;

  // Joins texts, none of which is NULL. A result that is cut short or NULL must not hash like any other.
  [[nodiscard]] virtual std::string concatenated(std::span<const std::string> texts) const;
  [[nodiscard]] virtual std::string bit_and(const std::string& hash, std::uint64_t mask) const;
  // An integer that may be negative, divided by 2^bits and rounded down. NULL counts as 0.
  [[nodiscard]] virtual std::string shifted_right(const std::string& integer, int bits) const;
  // The exact sum of hashes, which may not fit 64 bits.
  [[nodiscard]] virtual std::string sum_of(const std::string& hash) const { return "sum(" + hash + ")"; }
};

// Spells the transcripts of transcriber.h.
class TranscriptDialect {
 public:
  static constexpr int kLongestShortValue = 128;  // In stored bytes.

  virtual ~TranscriptDialect() = default;

  // A number from 0 to 1, drawn for each row.
  [[nodiscard]] virtual std::string random() const { return "random()"; }
  // Whether a range of keys is read in their order without an ORDER BY.
  [[nodiscard]] virtual bool reads_in_key_order() const { return false; }
  // Bytes, never NULL.
  [[nodiscard]] virtual std::string entry(const PlannedColumn& planned) const = 0;
  // An aggregate of columns of entries. NULL if a transcript could have been cut short.
  [[nodiscard]] virtual std::string digest_of_columns(std::span<const std::string> columns) const = 0;
};

// The SQL fragments in which engines differ. The defaults are PostgreSQL's.
class Dialect {
 public:
  virtual ~Dialect() = default;

  // A text constant. Nothing when the engine may refuse that text.
  [[nodiscard]] virtual std::optional<std::string> text_literal(std::string_view text) const = 0;
  [[nodiscard]] virtual std::string bytes_literal(std::string_view hex) const = 0;
  // A text constant as a value to compare with an expression of that type: a Column::expression_type, "date",
  // "timestamp", or "timestamptz". The text of a zoned timestamp ends in +00.
  [[nodiscard]] virtual std::string typed(const std::string& literal, const std::string& type) const = 0;
  // A text expression that compares by code points.
  [[nodiscard]] virtual std::string binary_collated(const std::string& text) const = 0;

  // The column in a select list. Conditions use its plain expression, which an index or a partition can serve.
  [[nodiscard]] virtual std::string delivered(const Column& column) const { return column.expression; }
  [[nodiscard]] virtual std::string identifier(std::string_view name) const;
  [[nodiscard]] virtual std::string as_text(const std::string& value) const { return "CAST(" + value + " AS text)"; }
  [[nodiscard]] virtual std::string without_trailing_zeros(const std::string& text) const;
  // True where the condition is false or NULL.
  [[nodiscard]] virtual std::string is_not_true(const std::string& condition) const;
  // False where many tuples or ranges are so slow to plan that plain lists of constants serve better.
  [[nodiscard]] virtual bool plans_long_conditions() const { return true; }
  // Whether two or more expressions are among the tuples. Each argument is a list with commas: a, b and (1,2),(3,4).
  [[nodiscard]] virtual std::string among_tuples(const std::string& expressions, const std::string& tuples) const;
  // A condition on one column in a form that is tested before the others are decoded. Empty where any form is.
  [[nodiscard]] virtual std::string tested_first(const std::string& /*condition*/) const { return ""; }
  // Selects the least and the greatest value.
  [[nodiscard]] virtual std::string select_bounds(const std::string& value, const std::string& relation) const;

  // Only for a table that has an extent.
  [[nodiscard]] virtual std::string slice_condition(const Slice& slice) const = 0;
  // True where a loose column holds a value of another type.
  [[nodiscard]] virtual std::string holds_other_type(const Column& /*column*/) const { return "false"; }

  // See TableReader::digest_of. Empty when there is no such function.
  [[nodiscard]] virtual std::string digest_of(std::span<const Column> /*columns*/, std::uint64_t /*seed*/) const {
    return "";
  }

  // Only for a server.
  [[nodiscard]] virtual const HashDialect* hashes() const { return nullptr; }
  // Only for a server whose tables have SqlTable::lies_in_order_of.
  [[nodiscard]] virtual const TranscriptDialect* transcripts() const { return nullptr; }
};

// Doubles each `quote` in the text and puts one at each end.
[[nodiscard]] std::string quoted_with(char quote, std::string_view text);
[[nodiscard]] inline std::string quoted_name(std::string_view name) { return quoted_with('"', name); }
// Whether the text is UTF-8 without NUL.
[[nodiscard]] bool is_plain_text(std::string_view text);

// The ways to read a configured table name, likeliest first: split at dots outside double quotes, then as it stands.
[[nodiscard]] std::vector<std::vector<std::string>> readings_of(const std::string& table);
[[nodiscard]] std::string quoted_path(std::span<const std::string> parts);

}  // namespace driftd
