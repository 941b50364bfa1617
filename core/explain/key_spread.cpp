#include "core/explain/key_spread.h"

#include <algorithm>
#include <string>
#include <utility>

#include "core/values/value.h"

namespace driftd {
namespace {

constexpr Int128 kMostBins = 1024;
constexpr Int128 kStretches = 64;

void add_counts(const DriftCounts& counts, DriftCounts& sum) {
  for (const DriftKind kind : kDriftKinds) sum[kind] += counts[kind];
}

}  // namespace

KeySpan widened(const std::optional<KeySpan>& span, KeySpan other) {
  return span ? KeySpan{std::min(span->first, other.first), std::max(span->last, other.last)} : other;
}

void KeySpread::add(std::int64_t key, DriftKind kind, std::uint64_t rows) {
  span = widened(span, {key, key});
  while (Int128{span->last >> bits} - (span->first >> bits) >= kMostBins) {
    ++bits;
    for (const auto& [bin, counts] : std::exchange(bins, {})) add_counts(counts, bins[bin >> 1]);
  }
  bins[key >> bits][kind] += rows;
}

KeyMap KeySpread::map_over(const std::optional<KeySpan>& table) const {
  if (!span) return {};
  const KeySpan all = widened(table, *span);
  const Int128 keys = Int128{all.last} - all.first + 1;
  const Int128 stretches = std::min(keys, kStretches);
  KeyMap map{.first = {KeyPart::Type::integer, std::to_string(all.first)},
             .last = {KeyPart::Type::integer, std::to_string(all.last)},
             .stretches = std::vector<DriftCounts>(static_cast<std::size_t>(stretches))};
  for (const auto& [bin, counts] : bins) {
    const std::int64_t key = std::max(bin << bits, span->first);
    add_counts(counts, map.stretches[static_cast<std::size_t>((Int128{key} - all.first) * stretches / keys)]);
  }
  return map;
}

}  // namespace driftd
