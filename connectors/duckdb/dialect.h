#pragma once

#include "connectors/sql/dialect.h"

namespace driftd::duckdb {

class DuckdbDialect : public Dialect {
 public:
  [[nodiscard]] std::optional<std::string> text_literal(std::string_view text) const override;
  [[nodiscard]] std::string bytes_literal(std::string_view hex) const override;
  [[nodiscard]] std::string typed(const std::string& literal, const std::string& type) const override;
  [[nodiscard]] std::string binary_collated(const std::string& text) const override;
  [[nodiscard]] std::string tested_first(const std::string& condition) const override;
  [[nodiscard]] std::string select_bounds(const std::string& value, const std::string& relation) const override;
  [[nodiscard]] std::string slice_condition(const Slice& slice) const override;
  [[nodiscard]] std::string digest_of(std::span<const Column> columns, std::uint64_t seed) const override;
};

// From the type as DESCRIBE names it.
[[nodiscard]] Column column_of(const std::string& name, const std::string& declared);

}  // namespace driftd::duckdb
