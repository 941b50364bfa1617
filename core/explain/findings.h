#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "core/explain/pattern.h"
#include "core/scan/row_join.h"

// What can be said of one drifted key.
namespace driftd {

using ColumnIndex = std::uint16_t;           // In SidePlan::columns.
using ColumnSet = std::vector<ColumnIndex>;  // Sorted.

struct ColumnFinding {
  ColumnIndex column = 0;
  Match match;
};

// Of a changed row. They hold no value.
struct Findings {
  static constexpr std::int32_t kByNoZone = std::numeric_limits<std::int32_t>::min();

  [[nodiscard]] ColumnSet columns() const;

  std::vector<ColumnFinding> changes;
  // Not zero when the copy's version is the older: kByNoZone, or the offset that a shift would explain it by.
  std::int32_t behind = 0;
};

// The compared column that tells which of two rows is newer: the watermark, or else one that is named like it.
[[nodiscard]] std::optional<ColumnIndex> version_column_of(const Plan& plan);

[[nodiscard]] Findings findings_of(const Plan& plan, std::optional<ColumnIndex> version_column, const Pairing& pairing);

// See DriftKey::print. Never zero.
[[nodiscard]] std::uint64_t print_of_rows(const Pairing& pairing);

// Without its key.
[[nodiscard]] RowDiff row_diff_of(const Plan& plan, const Pairing& pairing, const Findings& findings);

}  // namespace driftd
