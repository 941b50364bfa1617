#include "core/scan/align.h"

#include <algorithm>

#include "core/scan/anchors.h"
#include "core/scan/bisect.h"

namespace driftd {
namespace {

// A table has up to so many stretches of at least so many rows, and more where they would be too long.
constexpr std::uint64_t kStretchesInATable = 1024;
constexpr std::uint64_t kRowsInAStretch = 4096;
constexpr std::int64_t kStretchesInAFirstSlice = 8;

constexpr std::int64_t kFewestInARound = 2;
constexpr std::int64_t kMostInTheFirstRound = 16;
constexpr std::int64_t kMostInARound = 2048;
constexpr std::int64_t kFirstSlicesInALane = 4;
constexpr std::int64_t kTargetSpread = 3;  // The copy's rows may take this many times the room.
constexpr std::int64_t kLongestEnd = 4;    // In stretches.
constexpr std::uint64_t kRecentStretches = 32;
constexpr std::uint64_t kOneInSoManyMayDiffer = 4;  // Past that, summing them twice costs more than the others save.
constexpr std::uint64_t kAlwaysMayDiffer = 2;
constexpr std::size_t kMostScattered = 64;  // Each takes a statement in every later pass.

bool is_whole(const Region& differing) { return differing[kSource].size() <= kMostScattered; }

const Extent& extent_of(const Context& context, std::size_t side) { return context.reader(side).info().extent; }

SliceReader& slices_of(const Context& context, std::size_t side) {
  return *context.reader(side).slice_reader(context.plan.sides[side]);
}

// Sums the next stretches. It changes the position only when all its reads have returned.
class Round {
 public:
  Round(const Context& context, const Hashing& hashing, const PerSide<Scope>& scopes, ScanPosition& position)
      : context_(context), hashing_(hashing), scopes_(scopes), position_(position) {
    const std::uint64_t rows = context.reader(kSource).info().estimated_rows.value_or(0);
    const auto in_table =
        static_cast<std::int64_t>(std::clamp<std::uint64_t>(rows / kRowsInAStretch, 1, kStretchesInATable));
    stretch_ = 1 + std::min(source_.positions / in_table, source_.first_slice / kStretchesInAFirstSlice);
    const std::int64_t stride = position.cursors[kSource].stride;
    count_ = std::clamp(stride > 0 ? stride / stretch_ : std::min(kMostInTheFirstRound, source_.first_slice / stretch_),
                        kFewestInARound, kMostInARound);
  }

  // Returns false when the rest is better summed by bucket.
  [[nodiscard]] bool run() {
    const Instant began = context_.clock.now();
    // The window bounds the search even if the server uses no index.
    const Slice window{from(kTarget),
                       from(kTarget) + (kTargetSpread * count_ * stretch_) + extent_of(context_, kTarget).first_slice};
    const std::vector<Anchor> anchors = find_anchors(context_, probes(), window);
    const std::int64_t last = anchors.empty() ? from(kSource) : anchors.back().positions[kSource];
    const bool to_the_end =
        source_.positions - last <= kLongestEnd * stretch_ && extent_of(context_, kTarget).positions <= window.to;
    const Region stretches = stretches_between(anchors, to_the_end);
    if (stretches[kSource].empty()) return false;

    const auto sums = sum_each(stretches);
    Region differing;
    std::uint64_t count = 0;
    for (std::size_t index = 0; index < sums[kSource].size(); ++index) {
      if (sums[kSource][index] == sums[kTarget][index]) continue;
      ++count;
      for (const std::size_t side : kSides) append_range(differing[side], stretches[side][index]);
    }
    const auto by_bucket = sum_by_bucket(differing);

    count_equal_rows(anchors, sums);
    note_differing(differing, by_bucket);
    move_on(stretches, context_.clock.now() - began);
    return still_pays(sums[kSource].size(), count) || to_the_end;
  }

 private:
  [[nodiscard]] std::int64_t from(std::size_t side) const { return position_.cursors[side].next; }

  // They are short, because a server reads ahead.
  [[nodiscard]] std::vector<Slice> probes() const {
    std::vector<Slice> slices;
    const std::int64_t last = std::min(from(kSource) + (count_ * stretch_), source_.positions - 1);
    for (std::int64_t start = from(kSource) + stretch_; start <= last; start += stretch_)
      slices.push_back({start, start + 1 + (stretch_ / 4)});
    return slices;
  }

  [[nodiscard]] Region stretches_between(const std::vector<Anchor>& anchors, bool to_the_end) const {
    Region stretches;
    for (const std::size_t side : kSides) {
      std::int64_t start = from(side);
      for (const Anchor& anchor : anchors)
        stretches[side].push_back({std::exchange(start, anchor.positions[side]), anchor.positions[side]});
      if (to_the_end) stretches[side].push_back({start});
    }
    return stretches;
  }

  [[nodiscard]] std::size_t lanes(std::size_t side) const {
    if (context_.options.unattended) return 1;
    const auto busy = static_cast<std::size_t>(count_ * stretch_ / source_.first_slice / kFirstSlicesInALane);
    return std::clamp<std::size_t>(busy, 1, context_.reader(side).info().parallelism);
  }

  [[nodiscard]] Read read_of(std::size_t side, const std::stop_token& stop) const {
    return {context_.plan.sides[side], hashing_, scopes_[side], std::nullopt, stop};
  }

  [[nodiscard]] PerSide<std::vector<Sum>> sum_each(const Region& stretches) const {
    const std::size_t size = stretches[kSource].size();
    PerSide<std::vector<Sum>> sums{std::vector<Sum>(size), std::vector<Sum>(size)};
    context_.run_together(lanes(kSource) + lanes(kTarget), [&](std::size_t task, const std::stop_token& stop) {
      const std::size_t side = task < lanes(kSource) ? kSource : kTarget;
      const std::size_t lane = side == kSource ? task : task - lanes(kSource);
      const std::size_t first = size * lane / lanes(side);
      const auto share = std::span(stretches[side]).subspan(first, (size * (lane + 1) / lanes(side)) - first);
      if (!share.empty())
        std::ranges::copy(slices_of(context_, side).slice_sums(read_of(side, stop), share), &sums[side][first]);
    });
    return sums;
  }

  [[nodiscard]] PerSide<Sums> sum_by_bucket(const Region& region) const {
    PerSide<Sums> sums;
    context_.run_together(
        region[kSource].empty() ? 0 : kSides.size(), [&](std::size_t side, const std::stop_token& stop) {
          sums[side] = slices_of(context_, side).bucket_sums(read_of(side, stop), region[side], position_.buckets);
        });
    return sums;
  }

  void count_equal_rows(const std::vector<Anchor>& anchors, const PerSide<std::vector<Sum>>& sums) {
    std::vector<EqualRows> equal;
    for (std::size_t index = 0; index < sums[kSource].size(); ++index) {
      if (sums[kSource][index] != sums[kTarget][index]) continue;
      equal.push_back({.rows = sums[kSource][index].rows});
      if (!anchors.empty()) equal.back().near_key = anchors[std::min(index, anchors.size() - 1)].first_key;
    }
    position_.count(equal, static_cast<std::uint64_t>(from(kSource)));
  }

  void note_differing(const Region& differing, const PerSide<Sums>& by_bucket) {
    Alignment& alignment = position_.alignment.value();
    const bool listed = is_whole(alignment.differing);
    for (const std::size_t side : kSides) {
      add_sums(by_bucket[side], position_.sums[side]);
      for (const auto& entry : by_bucket[side]) alignment.differing_sums[side] += entry.second;
      if (!listed) continue;
      for (const Slice& slice : differing[side]) append_range(alignment.differing[side], slice);
    }
  }

  void move_on(const Region& stretches, Duration took) {
    const double growth = context_.options.unattended ? 4 : 16;
    const auto longest = source_.first_slice * kMaxStrideGrowth * static_cast<std::int64_t>(lanes(kSource));
    const auto stride = adapted_stride(count_ * stretch_, took, context_.options.chunk_duration, growth);
    for (const std::size_t side : kSides) {
      const Slice& last = stretches[side].back();
      position_.cursors[side] = {last.to.value_or(last.from + 1), std::clamp<std::int64_t>(stride, 1, longest),
                                 !last.to, extent_of(context_, side).generation};
    }
  }

  [[nodiscard]] bool still_pays(std::uint64_t stretches, std::uint64_t differing) {
    Alignment& alignment = position_.alignment.value();
    if (alignment.recent >= kRecentStretches) alignment.recent = alignment.recently_differing = 0;
    alignment.recent += stretches;
    alignment.recently_differing += differing;
    return alignment.recently_differing <= std::max(alignment.recent / kOneInSoManyMayDiffer, kAlwaysMayDiffer);
  }

  const Context& context_;
  const Hashing& hashing_;
  const PerSide<Scope>& scopes_;
  ScanPosition& position_;
  const Extent& source_ = extent_of(context_, kSource);
  std::int64_t stretch_ = 0;  // In positions of the source.
  std::int64_t count_ = 0;
};

}  // namespace

// A key that a side repeats could lie both in a stretch that differs and in one that does not.
bool can_align(const Context& context) {
  return std::ranges::all_of(kSides, [&](std::size_t side) {
    const SidePlan& plan = context.plan.sides[side];
    return plan.hashes_itself && plan.unique && !plan.multiset && is_sliced(extent_of(context, side)) &&
           context.reader(side).slice_reader(plan) != nullptr;
  });
}

Steps align(Context& context, const Hashing& hashing, const PerSide<Scope>& scopes, ScanPosition& position,
            const std::function<Steps()>& between_slices) {
  for (bool first = true; position.alignment && !position.cursors[kSource].done; first = false) {
    if (!first && between_slices && context.options.unattended) co_await between_slices();
    co_await context.rest();
    const auto positions = std::max<std::int64_t>(extent_of(context, kSource).positions, 1);
    context.report(Progress::Stage::checksum,
                   std::min(1.0, static_cast<double>(position.cursors[kSource].next) / static_cast<double>(positions)));
    // An index may have been dropped since the sweep began.
    if (can_align(context) && Round(context, hashing, scopes, position).run()) continue;
    position.alignment.reset();
    if (position.cursors[kSource].next == 0)
      position.buckets = for_unordered_rows(position.buckets, context.estimated_rows().value_or(0));
    for (const std::size_t side : kSides) position.cursors[side].stride = extent_of(context, side).first_slice;
  }
}

std::optional<Whereabouts> differing_stretches(const Context& context, const Hashing& hashing,
                                               const PerSide<Scope>& scopes, const ScanPosition& position) {
  // Ranges are found through the index.
  if (!position.alignment || !is_whole(position.alignment->differing) || position.buckets.by == Buckets::By::range ||
      !can_align(context))
    return std::nullopt;
  const auto& sums = position.alignment->differing_sums;
  Whereabouts found{position.alignment->differing, std::max(sums[kSource].rows, sums[kTarget].rows)};
  found.is_small = found.rows <= kRowsAlwaysRead;
  for (const std::size_t side : kSides) {
    const Extent& extent = extent_of(context, side);
    std::int64_t size = 0;
    for (const Slice& slice : found.region[side]) size += slice.to.value_or(extent.positions) - slice.from;
    // Summing them again must cost far less than the scan that it may save, and fit one statement.
    if (size > std::min(extent.positions / 4, extent.first_slice * kFirstSlicesInALane)) return std::nullopt;
    found.is_small = found.is_small && size <= extent.first_slice;
  }
  PerSide<Sum> now;
  context.run_together(kSides.size(), [&](std::size_t side, const std::stop_token& stop) {
    const Read read{context.plan.sides[side], hashing, scopes[side], std::nullopt, stop};
    for (const Sum& sum : slices_of(context, side).slice_sums(read, found.region[side])) now[side] += sum;
  });
  return now == sums ? std::optional(std::move(found)) : std::nullopt;
}

}  // namespace driftd
