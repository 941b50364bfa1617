#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "core/result.h"
#include "core/scan/excerpt.h"
#include "core/scan/spill.h"
#include "core/table_reader.h"

namespace driftd {

// What one side holds under a key, without its values.
struct Sighting {
  std::uint64_t rows = 0;
  std::uint64_t content = 0;
  std::uint64_t version = 0;  // Zero when there is none.

  bool operator==(const Sighting&) const = default;
};

// The rows that a difference stands for. In a table without a key, one can be several.
[[nodiscard]] std::uint64_t rows_affected(DriftKind kind, const PerSide<Sighting>& sides);

// One key on both sides. Its views last for the call that delivers it.
struct Pairing {
  std::string_view key;
  PerSide<Sighting> sides;
  PerSide<std::string_view> cells;  // Of the columns after the key.
  bool fresh = false;               // On either side.
  std::optional<DriftKind> difference;
  PerSide<std::string_view> excerpts;  // Of the cells that hold digests.
  PerSide<std::uint64_t>
      earlier_rows{};  // The sum of the hashes, under kPrintSeed, of the rows that `cells` leaves out.
};

inline constexpr std::uint64_t kPrintSeed = 1;

// Without a key, the columns that stand in for it hold the values.
[[nodiscard]] inline std::size_t first_value_column(const SidePlan& plan) { return plan.multiset ? 0 : plan.key_size; }

// Whether one side's Pairing::excerpts cut no value short.
[[nodiscard]] bool are_whole(std::string_view excerpts);
// The bytes that can be kept of each long value of so many rows.
[[nodiscard]] std::size_t affordable_excerpt(const Plan& plan, std::uint64_t rows);

// Reads the values of a side that has a row, as they are spelt.
class ExcerptReader {
 public:
  ExcerptReader(const SidePlan& plan, const Pairing& pairing, std::size_t side);

  // Nothing for NULL. Ask for each column at most once, in order.
  [[nodiscard]] std::optional<Excerpt> at(std::size_t column);

 private:
  const SidePlan& plan_;
  std::size_t next_;
  std::string_view cells_;
  std::string_view excerpts_;
};

// Pairs rows by key and compares their values, in bounded memory and linear time.
class RowJoin {
 public:
  using Visit = std::function<void(const Pairing&)>;

  // Equal rows have equal `Sighting::content` under one `salt`. Of a long value it keeps `excerpt_bytes`.
  RowJoin(const Plan& plan, std::uint64_t expected_rows, std::uint64_t salt, std::size_t excerpt_bytes = kShortExcerpt);

  // Reads rows of one side. Safe to call from several threads.
  void add(std::size_t side, TableReader& reader, const Read& read, const std::optional<TimeRange>& fresh);
  // Adds a row without a version that is not fresh, as an earlier Pairing gave it.
  void add_again(std::size_t side, std::string_view key, std::string_view cells, std::string_view excerpts);

  // After the last add, join each partition once.
  [[nodiscard]] std::size_t partitions() const { return partitions_; }
  void join(std::size_t partition, const Visit& visit);

 private:
  const Plan& plan_;
  std::uint64_t salt_;
  std::size_t excerpt_bytes_;
  std::uint64_t expected_rows_;
  std::size_t partitions_;
  PerSide<Spill> spills_;
};

// Calls `visit` with the position and the source's cell of each column that differs in a key with one row a side.
void for_each_changed_column(const Plan& plan, const Pairing& pairing,
                             const std::function<void(std::size_t, Cell)>& visit);

}  // namespace driftd
