#include "core/scan/align.h"

#include <algorithm>
#include <map>

#include "core/scan/scoped_read.h"

namespace driftd {
namespace {

constexpr std::uint64_t kFewestRowsInAStretch = 4096;
constexpr std::uint64_t kUsualStretches = 1024;  // In a table.
constexpr std::int64_t kFirstStretches = 16;     // In a round.
constexpr std::int64_t kFewestStretches = 8;
constexpr std::int64_t kMostStretches = 2048;
constexpr std::size_t kOneInSoManyMayDiffer = 4;  // Past that, summing them twice costs more than the others save.
constexpr std::int64_t kFewestLeftOver = 64;      // Each takes a statement in every later pass.

// A row that both sides have.
struct Anchor {
  PerSide<std::int64_t> positions{};
  std::int64_t range = 0;  // Its bucket, if those are ranges.
};

// Keeps those that lie between their neighbours on both sides.
std::vector<Anchor> in_one_order(const std::vector<Anchor>& anchors, std::int64_t target_from) {
  std::vector<Anchor> kept;
  for (auto anchor = anchors.begin(); anchor != anchors.end(); ++anchor) {
    const std::int64_t position = anchor->positions[kTarget];
    const bool before_next = anchor + 1 == anchors.end() || position < (anchor + 1)->positions[kTarget];
    if (before_next && position > (kept.empty() ? target_from : kept.back().positions[kTarget]))
      kept.push_back(*anchor);
  }
  return kept;
}

// Compares the next stretches. It changes the position only when all its reads have returned.
class Round {
 public:
  Round(Context& context, const Hashing& hashing, const PerSide<Scope>& scopes, ScanPosition& position)
      : context_(context), hashing_(hashing), scopes_(scopes), position_(position), state_(position.alignment.value()) {
    const std::uint64_t rows = std::max<std::uint64_t>(context.reader(kSource).info().estimated_rows.value_or(0), 1);
    const auto in_table = std::clamp<std::uint64_t>(rows / kFewestRowsInAStretch, 1, kUsualStretches);
    const Extent& source = extent(kSource);
    stretch_ =
        1 + std::min(source.positions / static_cast<std::int64_t>(in_table), source.first_slice / kFewestStretches);
    const std::int64_t stride = state_.cursors[kSource].stride;
    count_ = std::clamp(stride > 0 ? stride / stretch_ : std::min(kFirstStretches, source.first_slice / stretch_),
                        kFewestStretches, kMostStretches);
  }

  void run() {
    const std::vector<Anchor> anchors = find_anchors();
    if (anchors.empty() && !is_last()) {
      give_up();
      return;
    }
    const Region stretches = stretches_between(anchors);
    const Instant began = context_.clock.now();
    const auto sums = sum(stretches);
    const std::int64_t stride =
        adapted_stride(count_ * stretch_, context_.clock.now() - began, context_.options.chunk_duration, 16);

    std::size_t differing = 0;
    for (std::size_t index = 0; index < sums[kSource].size(); ++index)
      differing += sums[kSource][index] != sums[kTarget][index] ? 1 : 0;
    const bool pays = differing <= std::max<std::size_t>(sums[kSource].size() / kOneInSoManyMayDiffer, 2);
    if (pays || from(kSource) > 0) record(anchors, stretches, sums, stride);
    const auto most_left_over = kFewestLeftOver + (from(kSource) / extent(kSource).first_slice);
    if (!pays || std::ssize(state_.rest[kSource]) > most_left_over || ends_source_) give_up();
  }

  // Leaves all the rest to be summed by bucket.
  void give_up() {
    if (from(kSource) == 0) {
      position_.alignment.reset();
      return;
    }
    for (const std::size_t side : kSides) {
      if (!std::exchange(state_.cursors[side].done, true)) append_slice(state_.rest[side], {from(side)});
    }
  }

 private:
  [[nodiscard]] const Extent& extent(std::size_t side) const { return context_.reader(side).info().extent; }
  [[nodiscard]] std::int64_t from(std::size_t side) const { return state_.cursors[side].next; }
  [[nodiscard]] bool is_last() const { return from(kSource) + ((count_ + 1) * stretch_) >= extent(kSource).positions; }
  // How far the target is searched, which bounds a statement even if no index serves it.
  [[nodiscard]] std::int64_t horizon() const {
    return from(kTarget) + (3 * count_ * stretch_) + extent(kTarget).first_slice;
  }

  [[nodiscard]] SidePlan key_and_position(std::size_t side) const {
    const SidePlan& whole = context_.plan.sides[side];
    SidePlan plan{.columns = {whole.key().begin(), whole.key().end()}, .key_size = whole.key_size};
    plan.columns.push_back({extent(side).position.value()});
    return plan;
  }

  // Nothing when too few of them keep their order.
  [[nodiscard]] std::vector<Anchor> find_anchors() const {
    std::vector<Slice> probes;
    for (std::int64_t index = 1; index <= count_; ++index) {
      const std::int64_t start = from(kSource) + (index * stretch_);
      if (start < extent(kSource).positions) probes.push_back({start, start + 1 + (stretch_ / 4)});
    }
    const PerSide<SidePlan> plans{key_and_position(kSource), key_and_position(kTarget)};
    Scope scope;
    std::map<Key, Anchor> by_key;
    Key key;
    const auto note = [&](std::size_t side, const Row& row) {
      pack_key(plans[side], row, key);
      by_key[key].positions[side] = std::get<std::int64_t>(row.values.back());
      by_key[key].range = position_.buckets.of(row.values.front(), 0);
    };
    context_.reader(kSource).slice_reader()->first_rows({plans[kSource], hashing_, scope, std::nullopt, context_.stop},
                                                        probes, std::bind_front(note, kSource));
    if (by_key.empty()) return {};
    auto& keys = scope.keys.emplace();
    for (const auto& entry : by_key) keys.push_back(entry.first);
    read_rows(context_.reader(kTarget),
              {plans[kTarget], hashing_, scope, Slice{from(kTarget), horizon()}, context_.stop}, Projection::values,
              std::bind_front(note, kTarget));

    std::vector<Anchor> anchors;
    for (const auto& entry : by_key) {
      if (entry.second.positions[kTarget] > 0) anchors.push_back(entry.second);
    }
    std::ranges::sort(anchors, {}, &Anchor::positions);
    anchors = in_one_order(anchors, from(kTarget));
    if (anchors.size() * 2 <= by_key.size()) anchors.clear();
    return anchors;
  }

  [[nodiscard]] Region stretches_between(const std::vector<Anchor>& anchors) {
    ends_source_ = is_last();
    // Whatever else is left of either side is summed by bucket, in slices of bounded duration.
    const std::int64_t last_anchor = anchors.empty() ? from(kSource) : anchors.back().positions[kSource];
    const bool sums_ends = ends_source_ && extent(kTarget).positions <= horizon() &&
                           extent(kSource).positions - last_anchor <= 4 * stretch_;
    Region stretches;
    for (const std::size_t side : kSides) {
      std::int64_t start = from(side);
      for (const Anchor& anchor : anchors)
        stretches[side].push_back({std::exchange(start, anchor.positions[side]), anchor.positions[side]});
      if (sums_ends) stretches[side].push_back({start});
    }
    return stretches;
  }

  [[nodiscard]] std::size_t lanes(std::size_t side) const {
    if (context_.options.unattended) return 1;
    const auto busy = static_cast<std::size_t>(count_ * stretch_ / extent(kSource).first_slice / 4);
    return std::clamp<std::size_t>(busy, 1, context_.reader(side).info().parallelism);
  }

  [[nodiscard]] PerSide<std::vector<Sum>> sum(const Region& stretches) const {
    const std::size_t size = stretches[kSource].size();
    PerSide<std::vector<Sum>> sums{std::vector<Sum>(size), std::vector<Sum>(size)};
    context_.run_together(lanes(kSource) + lanes(kTarget), [&](std::size_t task, const std::stop_token& stop) {
      const std::size_t side = task < lanes(kSource) ? kSource : kTarget;
      const std::size_t lane = side == kSource ? task : task - lanes(kSource);
      const std::size_t first = size * lane / lanes(side);
      const auto share = std::span(stretches[side]).subspan(first, (size * (lane + 1) / lanes(side)) - first);
      if (share.empty()) return;
      const Read read{context_.plan.sides[side], hashing_, scopes_[side], std::nullopt, stop};
      std::ranges::copy(context_.reader(side).slice_reader()->slice_sums(read, share), &sums[side][first]);
    });
    return sums;
  }

  void record(const std::vector<Anchor>& anchors, const Region& stretches, const PerSide<std::vector<Sum>>& sums,
              std::int64_t stride) {
    const auto longest = extent(kSource).first_slice * kMaxStrideGrowth * static_cast<std::int64_t>(lanes(kSource));
    for (std::size_t index = 0; index < sums[kSource].size(); ++index) {
      const bool equal = sums[kSource][index] == sums[kTarget][index];
      state_.equal_rows += equal ? sums[kSource][index].rows : 0;
      state_.equal_stretches += equal ? 1 : 0;
      for (const std::size_t side : kSides) {
        const Slice& stretch = stretches[side][index];
        if (!equal) append_slice(state_.rest[side], stretch);
        state_.cursors[side] = {stretch.to.value_or(stretch.from + 1), std::clamp<std::int64_t>(stride, 1, longest),
                                !stretch.to, extent(side).generation};
      }
    }
    // Empty sums at the extremes tell how far the keys reach.
    if (position_.buckets.by != Buckets::By::range || anchors.empty()) return;
    const auto [least, greatest] = std::ranges::minmax(anchors, {}, &Anchor::range);
    for (const Anchor& anchor : {least, greatest}) position_.sums[kSource].try_emplace(anchor.range);
  }

  Context& context_;
  const Hashing& hashing_;
  const PerSide<Scope>& scopes_;
  ScanPosition& position_;
  Alignment& state_;
  std::int64_t stretch_ = 0;  // In positions of the source.
  std::int64_t count_ = 0;
  bool ends_source_ = false;
};

}  // namespace

// A filter may lead a server to an index, which it would then walk for each stretch. And a key that a side repeats
// could lie both in a stretch that differs and in one that does not.
bool can_align(const Context& context) {
  return std::ranges::all_of(kSides, [&](std::size_t side) {
    const SidePlan& plan = context.plan.sides[side];
    TableReader& reader = context.reader(side);
    const Extent& extent = reader.info().extent;
    return reader.slice_reader() != nullptr && extent.position && is_sliced(extent) && plan.hashes_itself &&
           plan.unique && !plan.multiset && plan.filter.empty() && plan.delete_marks.empty();
  });
}

Steps align(Context& context, const Hashing& hashing, const PerSide<Scope>& scopes, ScanPosition& position,
            const std::function<Steps()>& between_slices) {
  for (bool first = true; position.alignment && !position.alignment->cursors[kSource].done; first = false) {
    if (!first && between_slices && context.options.unattended) co_await between_slices();
    co_await context.rest();
    const auto done = static_cast<double>(position.alignment->cursors[kSource].next);
    context.report(Progress::Stage::checksum,
                   done / static_cast<double>(context.reader(kSource).info().extent.positions));
    Round round(context, hashing, scopes, position);
    // An index may have been dropped since the sweep began.
    can_align(context) ? round.run() : round.give_up();
  }
}

}  // namespace driftd
