#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/clock.h"

// Which confirmed drift is tolerated. It is counted and shown all the same.
namespace driftd {

// With neither set, no row is tolerated. With both, passing either is drift.
struct Threshold {
  std::optional<std::uint64_t> rows;
  std::optional<double> percent;  // Of the source's rows at the last sweep.

  bool operator==(const Threshold&) const = default;
};

struct Gates {
  Threshold table;
  std::map<std::string, Threshold> columns;   // By the source's name.
  std::vector<std::string> expected_changes;  // Columns that may differ in any number of rows.

  bool operator==(const Gates&) const = default;
};

// Accepts one drifted key for as long as both of its rows stay as they were.
struct Ack {
  std::string comparison;
  std::string key_json;  // As results list it.
  std::string print;     // DriftKey::print at the time.
  std::string reason;
  Instant made_at{};
  Instant expires_at{};

  bool operator==(const Ack&) const = default;
};

}  // namespace driftd
