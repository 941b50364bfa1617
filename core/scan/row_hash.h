#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/plan/plan.h"
#include "core/values/value.h"

// The hashes of a key and of a row. Engines that hash themselves spell the same functions in SQL.
//
// Native: each column gives a term under its own seeds. The key's hash is the XOR of its terms, and the row's is the
// XOR of all terms, mixed once more.
// When no engine takes part, XXH3 stands in for PostgreSQL's hash function.
// Portable: the first 15 hex digits of the digest of the seed and the canonical texts, joined by '|'. In a text, a
// backslash goes before each backslash and '|'. NULL is \N, and a float is its 64 bits in hex.
namespace driftd {

struct ColumnSeeds {
  std::uint64_t seed = 0;
  std::uint64_t null = 0;  // The term of NULL.
  std::int32_t salt = 0;   // Hashed with an integer as the seed, which keeps all 64 of its bits.
};

struct Hashing {
  HashScheme scheme = HashScheme::native;
  std::uint64_t seed = 0;
  bool only_here = false;  // No engine must agree with it.

  [[nodiscard]] ColumnSeeds seeds_of(std::size_t column) const;
  [[nodiscard]] std::int32_t row_salt() const { return seeds_of(0).salt - 1; }
};

struct RowHashes {
  std::uint64_t key = 0;
  std::uint64_t row = 0;
};

// Use from one thread at a time.
class RowHasher {
 public:
  RowHasher(const SidePlan& plan, Hashing hashing);

  // `values` starts with the key.
  [[nodiscard]] std::uint64_t key_hash(std::span<const Value> values);
  [[nodiscard]] std::uint64_t row_hash(std::span<const Value> values, std::uint64_t key_hash);
  // Of rows that start `width` values apart. The result lasts until the next call.
  [[nodiscard]] std::span<const RowHashes> hash_rows(std::span<const Value> rows, std::size_t width);

 private:
  // XORs the terms of some columns into each row's RowHashes::row.
  void add_terms(std::span<const Value> rows, std::size_t first, std::size_t end, std::span<RowHashes> hashes);
  template <typename Hash>
  void add_terms_by(std::span<const Value> rows, std::size_t first, std::size_t end, std::span<RowHashes> hashes);
  template <typename Hash, Form kForm>
  void add_column(std::span<const Value> rows, std::size_t column, std::span<RowHashes> hashes);
  [[nodiscard]] std::uint64_t mixed(std::uint64_t terms) const;
  template <typename Hash, Form kForm>
  [[nodiscard]] std::uint64_t native_term(const Rule& rule, const Value& value, const ColumnSeeds& seeds);
  [[nodiscard]] std::uint64_t portable_hash(std::span<const Value> values);
  [[nodiscard]] std::string_view hashed_text(const Rule& rule, const Value& value);

  const SidePlan& plan_;
  Hashing hashing_;
  std::int32_t row_salt_;
  std::vector<ColumnSeeds> seeds_;
  std::vector<RowHashes> hashes_;
  std::string scratch_;
  std::string row_text_;
};

}  // namespace driftd
