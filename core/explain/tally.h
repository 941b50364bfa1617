#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "core/explain/findings.h"
#include "core/explain/key_spread.h"

namespace driftd {

inline constexpr ColumnIndex kWholeRow = std::numeric_limits<ColumnIndex>::max();

// Changed rows, by the columns in which they differ.
using RowsByColumns = std::map<ColumnSet, std::uint64_t>;

// The findings of any number of keys, in bounded memory.
struct DriftTally {
  static constexpr std::size_t kMostExamples = 3;

  struct Trait {
    ColumnIndex column = kWholeRow;
    Match match;
    std::int32_t behind = 0;  // See Findings.

    auto operator<=>(const Trait&) const = default;
  };

  struct Group {
    std::uint64_t rows = 0;
    std::vector<std::vector<KeyPart>> examples;
  };

  struct Entry {
    const std::vector<KeyPart>& key;  // As it may be shown.
    DriftKind kind = DriftKind::changed;
    std::uint64_t rows = 1;
    const Findings& findings;
    std::int32_t gap = 0;  // See Pattern::missing.
  };

  void add(const Entry& entry);
  void merge(const DriftTally& other);
  void forget_keys();

  DriftCounts rows;
  std::map<Trait, Group> groups;
  RowsByColumns by_columns;  // It leaves out rows once there are very many different sets.
  KeySpread spread;
};

}  // namespace driftd
