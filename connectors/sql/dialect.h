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

  // A 64-bit integer, never NULL.
  [[nodiscard]] virtual std::string native_term(const PlannedColumn& planned, const ColumnSeeds& seeds) const = 0;
  [[nodiscard]] virtual std::string native_xor(std::span<const std::string> terms) const = 0;
  [[nodiscard]] virtual std::string native_mix(std::int32_t salt, const std::string& terms) const = 0;

  // The text of the portable schemes, or some text that reads as the same value. NULL for NULL.
  [[nodiscard]] virtual std::string text_of(const PlannedColumn& planned) const = 0;
  // The first 15 hex digits of the digest of a text's UTF-8, as an integer.
  [[nodiscard]] virtual std::string digest(HashScheme scheme, const std::string& text) const = 0;

  // A subquery whose expressions are computed once, however often they are used.
  [[nodiscard]] virtual std::string computed_once(const std::string& select) const = 0;
  // Whether a 64-bit integer is in a list that may be very long.
  [[nodiscard]] virtual std::string among(const std::string& integer, std::span<const std::int64_t> list) const = 0;
};

// The SQL fragments in which engines differ.
class Dialect {
 public:
  virtual ~Dialect() = default;

  // A text constant. Nothing when the engine may refuse that text.
  [[nodiscard]] virtual std::optional<std::string> text_literal(std::string_view text) const = 0;
  [[nodiscard]] virtual std::string bytes_literal(std::string_view hex) const = 0;
  // A text constant as a value to compare with an expression of that type.
  [[nodiscard]] virtual std::string typed(const std::string& literal, const std::string& type) const = 0;
  // A text expression that compares by code points.
  [[nodiscard]] virtual std::string binary_collated(const std::string& text) const = 0;

  // Only for a table that has an extent.
  [[nodiscard]] virtual std::string slice_condition(const Slice& slice) const = 0;
  // True where a loose column holds a value of another type.
  [[nodiscard]] virtual std::string holds_other_type(const Column& /*column*/) const { return "false"; }

  // Only for a server.
  [[nodiscard]] virtual const HashDialect* hashes() const { return nullptr; }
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
