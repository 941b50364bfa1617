#include "core/scan/twins.h"

#include <algorithm>
#include <map>

#include "core/scan/walk.h"

namespace driftd {
namespace {

constexpr std::int64_t kOneInSoManyRowsMatters = 8;

using Twins = std::vector<PerSide<const Block*>>;

// Pairs blocks that have the same label, in the order of the source.
template <typename Label>
Twins paired(const PerSide<std::vector<const Block*>>& blocks, Label label) {
  std::multimap<decltype(label(nullptr)), const Block*> unpaired;
  for (const Block* block : blocks[kTarget]) unpaired.emplace(label(block), block);
  Twins twins;
  for (const Block* block : blocks[kSource]) {
    const auto twin = unpaired.lower_bound(label(block));
    if (twin != unpaired.end() && twin->first == label(block))
      twins.push_back({block, unpaired.extract(twin).mapped()});
  }
  return twins;
}

std::int64_t rows_in(const Block& block) { return block.positions.to.value() - block.positions.from; }

std::int64_t rows_in(const Twins& twins) {
  std::int64_t rows = 0;
  for (const auto& pair : twins) rows += rows_in(*pair[kSource]);
  return rows;
}

std::vector<Slice> joined(std::vector<Slice> slices) {
  std::ranges::sort(slices, {}, &Slice::from);
  std::vector<Slice> all;
  for (const Slice& slice : slices) append_range(all, slice);
  return all;
}

// All other positions of the extent.
std::vector<Slice> besides(const std::vector<Slice>& slices, const Extent& extent) {
  std::vector<Slice> others;
  std::int64_t from = 0;
  for (const Slice& slice : slices) {
    if (from < slice.from) others.push_back({from, slice.from});
    from = slice.to.value();
  }
  if (from < extent.positions) others.push_back({from});
  return others;
}

TwinBlocks regions_of(const Twins& twins, const Context& context) {
  TwinBlocks regions;
  const std::int64_t half = rows_in(twins) / 2;
  for (const std::size_t side : kSides) {
    std::vector<Slice> all;
    std::vector<Slice> share;
    for (std::int64_t rows = 0; const auto& pair : twins) {
      all.push_back(pair[side]->positions);
      if ((rows < half) == (side == kSource)) share.push_back(all.back());
      rows += rows_in(*pair[side]);
    }
    regions.shares[side] = joined(std::move(share));
    regions.rest[side] = besides(joined(std::move(all)), context.reader(side).info().extent);
  }
  return regions;
}

// Only those whose outline the other side has too are worth reading.
PerSide<std::vector<const Block*>> candidates_of(const PerSide<std::vector<Block>>& blocks) {
  std::map<std::string_view, PerSide<bool>> outlines;
  for (const std::size_t side : kSides) {
    for (const Block& block : blocks[side]) outlines[block.outline][side] = true;
  }
  PerSide<std::vector<const Block*>> candidates;
  for (const std::size_t side : kSides) {
    for (const Block& block : blocks[side]) {
      if (outlines[block.outline][kTarget - side]) candidates[side].push_back(&block);
    }
  }
  return candidates;
}

}  // namespace

std::optional<TwinBlocks> find_twin_blocks(const Context& context, std::uint64_t seed) {
  const TableInfo& source = context.reader(kSource).info();
  if (context.plan.sides[kSource] != context.plan.sides[kTarget]) return std::nullopt;
  PerSide<std::vector<Block>> blocks;
  context.run_together(kSides.size(), [&](std::size_t side, const std::stop_token& stop) {
    blocks[side] = context.reader(side).blocks(stop);
  });
  const auto matter = [&](const Twins& twins) {
    return rows_in(twins) * kOneInSoManyRowsMatters > source.extent.positions;
  };
  const auto candidates = candidates_of(blocks);
  if (!matter(paired(candidates, [](const Block* block) { return std::string_view(block->outline); })))
    return std::nullopt;

  PerSide<std::map<const Block*, std::uint64_t>> prints;
  PerSide<bool> unchanged{};
  context.run_together(kSides.size(), [&](std::size_t side, const std::stop_token& stop) {
    for (const Block* block : candidates[side]) prints[side][block] = block->print(seed, stop);
    unchanged[side] = context.reader(side).is_unchanged(stop);
  });
  prints[kSource].merge(prints[kTarget]);
  const Twins twins = paired(candidates, [&](const Block* block) {
    return std::pair(std::string_view(block->outline), prints[kSource].at(block));
  });
  if (!unchanged[kSource] || !unchanged[kTarget] || !matter(twins)) return std::nullopt;
  TwinBlocks regions = regions_of(twins, context);
  if (!has_few_slices(context, regions.shares) || !has_few_slices(context, regions.rest)) return std::nullopt;
  return regions;
}

}  // namespace driftd
