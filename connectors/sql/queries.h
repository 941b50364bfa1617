#pragma once

#include "connectors/sql/engine.h"
#include "core/table_reader.h"

// Every query of a check, built from an engine's fragments.
namespace driftd {

// For a FROM clause. Rows that share the highest version all stay, and are then a repeated key.
[[nodiscard]] std::string current_rows(const SqlTable& table, const SidePlan& plan);

// Gives a bucket, its count and its sum.
[[nodiscard]] Query checksum_query(const SqlTable& table, const Read& read, const Buckets& buckets);

// What a row of rows_query() holds before its values.
struct Preamble {
  Preamble(const SqlTable& table, const Read& read, Projection projection);

  [[nodiscard]] std::size_t size() const { return (watermark ? 1 : 0) + (version ? 1 : 0); }
  [[nodiscard]] Row row_of(std::span<const Value> fields) const {
    return {fields.subspan(size()), watermark ? fields[0] : Value(), version ? fields[size() - 1] : Value()};
  }

  bool watermark;
  bool version;
};

[[nodiscard]] Query rows_query(const SqlTable& table, const Read& read, Projection projection);
// Gives one count and one sum, and then the least and the greatest of an integer column, with NULL as zero.
[[nodiscard]] Query total_query(const SqlTable& table, const Read& read, const Column* bounded = nullptr);
// Gives the first column's value, and then the hash of each planned column as if it were the whole key.
[[nodiscard]] Query column_hashes_query(const SqlTable& table, const Read& read);
// Gives the key's values.
[[nodiscard]] Query repeated_keys_query(const SqlTable& table, const SidePlan& plan);
// Gives the least and the greatest value.
[[nodiscard]] Query bounds_query(const SqlTable& table, const Column& column);

}  // namespace driftd
