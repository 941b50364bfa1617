#include "core/confirm/recall.h"

#include <algorithm>

namespace driftd {
namespace {

constexpr std::size_t kMostBytes = std::size_t{16} << 20U;

}  // namespace

void Recall::keep(const Pairing& pairing) {
  const auto is_whole = [&](std::size_t side) {
    const Sighting& sighting = pairing.sides[side];
    return sighting.rows <= 1 && are_whole(pairing.excerpts[side]);
  };
  if (bytes_ > kMostBytes || !std::ranges::all_of(kSides, is_whole)) return;
  auto& kept = rows_[Key(pairing.key)] = {};
  for (const std::size_t side : kSides) {
    if (pairing.sides[side].rows == 0) continue;
    kept[side] = {std::string(pairing.cells[side]), std::string(pairing.excerpts[side])};
    bytes_ += pairing.key.size() + pairing.cells[side].size() + pairing.excerpts[side].size();
  }
}

bool Recall::has(std::span<const Key> keys) const {
  return std::ranges::all_of(keys, [&](const Key& key) { return rows_.contains(key); });
}

void Recall::replay(std::size_t side, std::span<const Key> keys, RowJoin& join) const {
  for (const Key& key : keys) {
    if (const auto& kept = rows_.at(key)[side]) join.add_again(side, key, kept->cells, kept->excerpts);
  }
}

}  // namespace driftd
