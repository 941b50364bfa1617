#include "core/scan/anchors.h"

#include <algorithm>
#include <map>

#include "core/scan/scoped_read.h"

namespace driftd {
namespace {

SidePlan key_and_position(const Context& context, std::size_t side) {
  const SidePlan& whole = context.plan.sides[side];
  SidePlan plan{.columns = {whole.key().begin(), whole.key().end()}, .key_size = whole.key_size};
  plan.columns.push_back({context.reader(side).info().extent.position.value()});
  return plan;
}

// Keeps those that lie between their neighbours on both sides.
std::vector<Anchor> in_one_order(std::vector<Anchor> anchors, std::int64_t target_from) {
  std::ranges::sort(anchors, {}, &Anchor::positions);
  std::vector<Anchor> kept;
  for (auto anchor = anchors.begin(); anchor != anchors.end(); ++anchor) {
    const std::int64_t position = anchor->positions[kTarget];
    const bool before_next = anchor + 1 == anchors.end() || position < (anchor + 1)->positions[kTarget];
    if (before_next && position > (kept.empty() ? target_from : kept.back().positions[kTarget]))
      kept.push_back(*anchor);
  }
  return kept;
}

}  // namespace

std::vector<Anchor> find_anchors(const Context& context, std::span<const Slice> probes, const Slice& window) {
  const PerSide<SidePlan> plans{key_and_position(context, kSource), key_and_position(context, kTarget)};
  const Hashing unused;
  Scope scope;
  std::map<Key, std::int64_t> sought;
  Key key;
  const auto note = [&](const Row& row) {
    pack_key(plans[kSource], row, key);
    sought[key] = std::get<std::int64_t>(row.values.back());
  };
  SliceReader* source = context.reader(kSource).slice_reader(context.plan.sides[kSource]);
  source->first_rows({plans[kSource], unused, scope, std::nullopt, context.stop}, probes, note);
  if (sought.empty()) return {};

  auto& keys = scope.keys.emplace();
  for (const auto& entry : sought) keys.push_back(entry.first);
  std::vector<Anchor> found;
  const auto pair = [&](const Row& row) {
    pack_key(plans[kTarget], row, key);
    const auto* integer = std::get_if<std::int64_t>(&row.values.front());
    found.push_back({{sought.at(key), std::get<std::int64_t>(row.values.back())}, integer != nullptr ? *integer : 0});
  };
  read_rows(context.reader(kTarget), {plans[kTarget], unused, scope, window, context.stop}, Projection::values, pair);
  std::vector<Anchor> anchors = in_one_order(std::move(found), window.from);
  if (anchors.size() * 2 <= sought.size()) anchors.clear();
  return anchors;
}

}  // namespace driftd
