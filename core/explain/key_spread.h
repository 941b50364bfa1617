#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "core/explain/explanation.h"

namespace driftd {

struct KeySpan {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

[[nodiscard]] KeySpan widened(const std::optional<KeySpan>& span, KeySpan other);

// Drift by an integer key, in bins that widen so as to stay few.
struct KeySpread {
  void add(std::int64_t key, DriftKind kind, std::uint64_t rows);
  // Over the keys of the table, as far as they are known, and of the drift.
  [[nodiscard]] KeyMap map_over(const std::optional<KeySpan>& table) const;

  int bits = 0;  // A key's bin is what is left after a shift by this many.
  std::map<std::int64_t, DriftCounts> bins;
  std::optional<KeySpan> span;
};

}  // namespace driftd
