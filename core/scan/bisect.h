#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "core/plan/plan.h"
#include "core/scan/scope.h"

// Which buckets to checksum, and when to stop narrowing and read rows.
namespace driftd {

// Reading so few rows by value costs less than narrowing them down.
inline constexpr std::uint64_t kRowsAlwaysRead = 50'000;

// The buckets in which two sides disagree.
struct Mismatch {
  // For when only so many of its rows will be read.
  void limit_to(std::uint64_t most) {
    rows = std::min(rows, most);
    largest_bucket = std::min(largest_bucket, most);
  }

  Selection selection;
  std::uint64_t rows = 0;          // In each bucket, those of the fuller side.
  std::uint64_t missing_rows = 0;  // At least so many.
  std::uint64_t largest_bucket = 0;
  std::uint64_t buckets_scanned = 0;
  std::uint64_t rows_scanned = 0;
};

// Buckets in `forced` count as differing whatever their sums.
[[nodiscard]] Mismatch find_mismatch(const Buckets& buckets, const PerSide<Sums>& sums,
                                     const std::vector<std::int64_t>& forced = {});

// Key ranges when the bounds of an integer key are given, else hashes.
[[nodiscard]] Buckets first_buckets(std::optional<std::uint64_t> rows,
                                    std::optional<std::pair<std::int64_t, std::int64_t>> key_bounds);

// In place of the first buckets, for a table that turns out not to be stored in the order of its key.
[[nodiscard]] Buckets for_unordered_rows(Buckets buckets, std::uint64_t rows);

// Finer buckets for the rows of a mismatch, or nothing when reading those rows is the cheaper way.
[[nodiscard]] std::optional<Buckets> finer_buckets(const Mismatch& mismatch, const ComparisonSpec& spec,
                                                   std::uint64_t table_rows);

// Narrows the scope to the rows of a mismatch.
void narrow_to(const Mismatch& mismatch, std::uint64_t table_rows, Scope& scope);

}  // namespace driftd
