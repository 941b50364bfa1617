#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/plan/table_info.h"
#include "core/spec.h"
#include "core/values/rule.h"

namespace driftd {

inline constexpr std::size_t kSource = 0;
inline constexpr std::size_t kTarget = 1;
inline constexpr std::array kSides{kSource, kTarget};

template <typename T>
using PerSide = std::array<T, kSides.size()>;

struct PlannedColumn {
  Column column;
  Rule rule;

  bool operator==(const PlannedColumn&) const = default;
};

// A loader's column that makes a row count as absent.
struct DeleteMark {
  enum class When : std::uint8_t { is_true, is_false, not_null };

  Column column;
  When when = When::is_true;

  bool operator==(const DeleteMark&) const = default;
};

// What to read from one table.
struct SidePlan {
  std::vector<PlannedColumn> columns;  // The key's first, in the same order on both sides.
  std::size_t key_size = 0;
  std::optional<Column> watermark;
  std::vector<DeleteMark> delete_marks;
  bool hashes_itself = false;       // Else its rows are streamed and hashed here.
  bool unique = false;              // The engine rules out a repeated key.
  bool multiset = false;            // There is no key: all columns stand in for it, and equal rows are counted.
  std::string filter;               // See TableInfo.
  std::optional<Column> newest_by;  // Of the rows with one key, only the highest in this column counts.
  const ZoneShift* watermark_shift = nullptr;  // From UTC, for a watermark in local time.

  [[nodiscard]] std::span<const PlannedColumn> key() const { return std::span(columns).first(key_size); }
  bool operator==(const SidePlan&) const = default;
};

struct Plan {
  PerSide<SidePlan> sides;
  std::vector<std::string> lost_columns;
  HashScheme scheme = HashScheme::native;

  // Whether both sides can seek on one integer order of the key.
  [[nodiscard]] bool has_key_ranges() const;
  [[nodiscard]] bool allows_incremental() const { return sides[kSource].watermark && sides[kTarget].watermark; }
};

// Whether the server of one side computes a scheme correctly.
using SchemeProbe = std::function<bool(std::size_t side, HashScheme scheme)>;

// Throws Error when the tables do not fit the specification.
[[nodiscard]] Plan make_plan(const ComparisonSpec& spec, const PerSide<const TableInfo*>& tables,
                             const SchemeProbe& computes);

}  // namespace driftd
