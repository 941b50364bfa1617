#pragma once

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/values/cells.h"
#include "core/values/value.h"

namespace driftd {

// A way to divide rows that gives a key the same bucket on both sides.
struct Buckets {
  enum class By : std::uint8_t {
    range,  // The first key column shifted right by `bits`. A value that is no integer is in bucket zero.
    hash,   // The lowest `bits` of the key's hash.
  };

  By by = By::hash;
  int bits = 0;

  [[nodiscard]] std::uint64_t mask() const { return (std::uint64_t{1} << static_cast<unsigned>(bits)) - 1; }
  [[nodiscard]] std::int64_t of(const Value& first_key, std::uint64_t key_hash) const {
    if (by == By::hash) return static_cast<std::int64_t>(key_hash & mask());
    const auto* integer = std::get_if<std::int64_t>(&first_key);
    return integer != nullptr ? *integer >> bits : 0;
  }
};

struct Sum {
  std::uint64_t rows = 0;
  std::uint64_t hashes = 0;  // Modulo 2^64.

  Sum& operator+=(const Sum& other) {
    rows += other.rows;
    hashes += other.hashes;
    return *this;
  }
  bool operator==(const Sum&) const = default;
};

using Sums = boost::unordered_flat_map<std::int64_t, Sum>;  // By bucket. An empty bucket is absent.

inline void add_sums(const Sums& part, Sums& all) {
  for (const auto& [id, sum] : part) all[id] += sum;
}

inline std::uint64_t rows_in(const Sums& sums) {
  std::uint64_t rows = 0;
  for (const auto& entry : sums) rows += entry.second.rows;
  return rows;
}

struct Selection {
  Buckets buckets;
  std::vector<std::int64_t> ids;  // Sorted.
};

struct TimeRange {
  Moment first;
  Moment last;

  [[nodiscard]] bool contains(Moment moment) const { return first <= moment && moment <= last; }
};

// Positions [from, to) of an Extent.
struct Slice {
  std::int64_t from = 0;
  std::optional<std::int64_t> to;  // Unset: to the end.
};

// Values [from, to) of the first key column: digits, a text, or bytes in hex.
struct KeyRange {
  std::optional<std::string> from;  // Unset: NULL too.
  std::optional<std::string> to;
};

// For each side, slices in rising order that do not overlap.
using Region = std::array<std::vector<Slice>, 2>;

// Where all differences lie.
struct Whereabouts {
  Region region;
  std::uint64_t rows = 0;  // Of the fuller side.
  bool is_small = false;   // All its rows may be read by value.
};

// Joins a Slice or a KeyRange to the last one if that ends where it starts.
template <typename Range>
void append_range(std::vector<Range>& ranges, const Range& range) {
  if (!ranges.empty() && ranges.back().to && ranges.back().to == range.from) {
    ranges.back().to = range.to;
  } else {
    ranges.push_back(range);
  }
}

// The rows that meet every condition that is set.
struct Scope {
  std::optional<Selection> ranges;
  std::optional<Selection> hashes;
  std::optional<TimeRange> watermarks;
  std::optional<TimeRange> fresh;  // Leaves out the rows with these watermarks. Only for TableReader::checksums.
  std::optional<std::vector<Key>> keys;
  std::string written_since;            // From TableReader::write_mark. It may hold for earlier rows too.
  std::vector<std::uint64_t> excluded;  // Hashes of keys.
  bool seek_ranges = false;             // `ranges` are few and small enough to be found through the index.
  std::optional<Region> region;         // A Walk applies it, by the slices that it reads.
  std::vector<KeyRange> key_ranges;     // Only a reader that has a KeyOrderReader applies them, through the index.
};

}  // namespace driftd
