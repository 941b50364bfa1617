#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/explain/tally.h"

namespace driftd {

// What findings refer to. It outlasts a check, so that a failed one can still explain.
struct RowLayout {
  std::vector<std::string> columns;  // By the source's names, the key's first.
  std::optional<ColumnIndex> version_column;
  bool keyless = false;

  bool operator==(const RowLayout&) const = default;
};

// A range of keys or of times in which missing rows are bunched.
struct Gap {
  ColumnIndex column = 0;
  bool by_time = false;
  std::int64_t seconds = 0;     // How long a range of times is.
  std::string keys;             // Its range in words, where keys are shown.
  std::string times;            // The same under `show_values`. Never saved.
  std::uint64_t untracked = 0;  // Its rows that belong to the overflow.
};

// Names a pattern only where it is too common to be chance. The largest cause comes first.
[[nodiscard]] std::vector<Cause> causes_of(const DriftTally& tally, const RowLayout& layout,
                                           const std::vector<Gap>& gaps);

}  // namespace driftd
