#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>

namespace driftd {

enum class DriftKind : std::uint8_t { missing, extra, changed, duplicate };

inline constexpr std::array kDriftKinds{DriftKind::missing, DriftKind::extra, DriftKind::changed, DriftKind::duplicate};

[[nodiscard]] std::string_view name_of(DriftKind kind);

// Rows for each kind of drift.
class DriftCounts {
 public:
  [[nodiscard]] std::uint64_t& operator[](DriftKind kind) { return rows_.at(static_cast<std::size_t>(kind)); }
  [[nodiscard]] std::uint64_t operator[](DriftKind kind) const { return rows_.at(static_cast<std::size_t>(kind)); }
  [[nodiscard]] std::uint64_t total() const { return std::accumulate(rows_.begin(), rows_.end(), std::uint64_t{0}); }
  bool operator==(const DriftCounts&) const = default;

 private:
  std::array<std::uint64_t, kDriftKinds.size()> rows_{};
};

// One column of a key, as it is shown.
struct KeyPart {
  enum class Type : std::uint8_t { null, integer, text };

  Type type = Type::null;
  std::string text;  // An integer's digits fit 64 bits, signed or not. Text may be invalid UTF-8.

  bool operator==(const KeyPart&) const = default;
};

}  // namespace driftd
