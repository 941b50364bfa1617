#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/drift.h"

// What a result says of its drift beyond the keys. Only RowDiff holds values.
namespace driftd {

struct Cause {
  enum class Kind : std::uint8_t {
    null_filled,
    nulled,
    truncated,
    letter_case,
    whitespace,
    time_shift,
    precision_lost,
    scaled,
    characters_lost,
    placeholder,
    stale,
    gap,
    lost_deletes,
    other,
  };

  Kind kind = Kind::other;
  std::string column;  // Empty when it concerns whole rows.
  std::uint64_t rows = 0;
  std::string detail;  // A short phrase for a person, without keys or values.
  std::vector<std::vector<KeyPart>> example_keys;
  std::string range;  // Of a gap, as in "from 100 to 199", where those keys or values may be shown.

  // For wherever keys may be shown.
  [[nodiscard]] std::string full_detail() const { return range.empty() ? detail : detail + ", " + range; }
  bool operator==(const Cause&) const = default;
};

[[nodiscard]] std::string_view name_of(Cause::Kind kind);

// Where the drift lies: equal stretches of the first key column, lowest first.
struct KeyMap {
  std::string column;
  KeyPart first;
  KeyPart last;
  std::vector<DriftCounts> stretches;  // Empty unless that column holds integers that may be shown.

  bool operator==(const KeyMap&) const = default;
};

// One drifted key with its values, in the order of Explanation::columns.
struct RowDiff {
  using Values = std::vector<std::optional<std::string>>;  // Nothing for NULL. Long values are cut.

  std::vector<KeyPart> key;
  DriftKind kind = DriftKind::changed;
  std::optional<Values> source;  // Nothing when that side has no such row.
  std::optional<Values> target;
  std::vector<std::size_t> changed;

  bool operator==(const RowDiff&) const = default;
};

struct Explanation {
  std::vector<std::string> key_columns;
  std::map<std::string, std::uint64_t> drift_by_column;  // Changed rows, by the source's name of the column.
  std::vector<Cause> causes;                             // The largest first.
  KeyMap key_map;
  // Only with `show_values`.
  std::vector<std::string> columns;  // Those after the key.
  std::vector<RowDiff> rows;         // The first few, by key.

  bool operator==(const Explanation&) const = default;
};

// How a column of the target differs from the source's.
struct SchemaChange {
  enum class Kind : std::uint8_t { lost, added, renamed, retyped, narrowed, nullability };

  Kind kind = Kind::lost;
  std::string column;
  std::string source;  // The type, the name or the nullability on that side. Empty where it has no such column.
  std::string target;

  bool operator==(const SchemaChange&) const = default;
};

[[nodiscard]] std::string_view name_of(SchemaChange::Kind kind);

}  // namespace driftd
