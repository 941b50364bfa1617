#include "core/scan/walk.h"

#include <algorithm>
#include <mutex>
#include <thread>

namespace driftd {
namespace {

// Keys are looked up in one statement even without an index: a row that moved between slices would look absent.
bool needs_slices(const SidePlan& plan, const Scope& scope) {
  return !scope.seek_ranges && scope.key_ranges.empty() && !scope.keys &&
         !(scope.watermarks && plan.watermark && plan.watermark->indexed);
}

// Hands out the slices of one side.
class Slicer {
 public:
  Slicer(const Context& context, const Walk& what, std::size_t side, Cursor& cursor)
      : context_(context), what_(what), side_(side), cursor_(cursor), extent_(context.reader(side).info().extent) {
    const auto& region = what.scope.region;
    sliced_ = region || cursor.next > 0 ||
              (!cursor.done && is_sliced(extent_) && !(extent_.fragile && context.options.unattended) &&
               needs_slices(context.plan.sides[side], what.scope));
    if (region) parts_ = (*region)[side];
    if (cursor.next == 0 && !cursor.done)
      cursor = {.stride = extent_.first_slice, .done = parts_.empty(), .generation = extent_.generation};
    for (const Slice& part : parts_) {
      size_ += end_of(part) - part.from;
      covered_ += std::clamp(cursor.next, part.from, end_of(part)) - part.from;
    }
  }

  [[nodiscard]] bool done() const { return cursor_.done || !what_.sides[side_]; }

  // A daemon pauses between slices, unless any write meanwhile would end the walk.
  [[nodiscard]] bool pauses() const { return context_.options.unattended && !extent_.fragile; }

  [[nodiscard]] std::size_t lanes() const {
    if (done()) return 0;
    if (!sliced_ || context_.options.unattended) return 1;
    const auto busy = std::max(static_cast<std::size_t>(size_ / extent_.first_slice / 2), (parts_.size() + 7) / 8);
    const bool shares_cores =
        std::ranges::none_of(kSides, [&](auto side) { return context_.reader(side).info().is_server; });
    const std::size_t cores = shares_cores ? std::max(std::thread::hardware_concurrency() / 2, 1U) : busy;
    return std::min({context_.reader(side_).info().parallelism, busy, cores});
  }

  // Returns false when nothing was left.
  bool read_next(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (cursor_.done) return false;
    const Cursor before = cursor_;
    const auto [slice, ends_part] = claim();
    ++unreturned_;
    lock.unlock();
    const Instant began = context_.clock.now();
    try {
      what_.visit(side_, {context_.plan.sides[side_], what_.hashing, what_.scope, slice, stop});
    } catch (...) {
      lock.lock();
      cursor_ = before;
      throw;
    }
    lock.lock();
    if (slice && !ends_part) adapt(end_of(*slice) - slice->from, context_.clock.now() - began);
    covered_ += slice ? end_of(*slice) - slice->from : 0;
    if (--unreturned_ == 0 && cursor_.done && what_.on_covered) what_.on_covered(side_);
    return true;
  }

  // Nothing while one statement covers the side, since its progress is unknown.
  [[nodiscard]] std::optional<double> progress() {
    const std::scoped_lock lock(mutex_);
    if (!sliced_) return std::nullopt;
    return std::min(1.0, static_cast<double>(covered_) / static_cast<double>(std::max<std::int64_t>(size_, 1)));
  }

  void require_same_generation() {
    if (!sliced_ || context_.reader(side_).generation(context_.stop) == cursor_.generation) return;
    throw Conflict(context_.reader(side_).info().name + " was rewritten while it was being read");
  }

 private:
  [[nodiscard]] std::int64_t end_of(const Slice& slice) const {
    return slice.to.value_or(std::max(extent_.positions, slice.from));
  }

  // Also tells whether the slice is the last of its part.
  std::pair<std::optional<Slice>, bool> claim() {
    if (!sliced_) {
      cursor_.done = true;
      return {std::nullopt, true};
    }
    const auto part = std::ranges::find_if(parts_, [&](const Slice& it) { return !it.to || *it.to > cursor_.next; });
    const std::int64_t from = std::max(cursor_.next, part->from);
    const std::int64_t left = end_of(*part) - from;
    // Near the end, the lanes share what is left.
    const auto share = std::max(extent_.first_slice, left / static_cast<std::int64_t>(lanes()));
    auto stride = std::min(cursor_.stride, share);
    if (const auto end = std::ranges::lower_bound(extent_.block_ends, from + stride); end != extent_.block_ends.end())
      stride = *end - from;
    const bool ends_part = left <= stride + (stride / 4);
    cursor_.done = ends_part && part + 1 == parts_.end();
    cursor_.next = ends_part ? part->to.value_or(from + stride) : from + stride;
    return {Slice{from, ends_part ? part->to : cursor_.next}, ends_part};
  }

  void adapt(std::int64_t stride, Duration took) {
    // Every slice pays again for a long list of hashes, so an attended check takes fewer, longer ones.
    const Scope& scope = what_.scope;
    const std::size_t hashes = scope.excluded.size() + (scope.hashes ? scope.hashes->ids.size() : 0);
    const auto listed = context_.options.unattended ? 0.0 : static_cast<double>(hashes);
    const auto goal = context_.options.chunk_duration * std::min(1 + (listed / 20'000), 4.0);
    const auto wanted = adapted_stride(stride, took, std::chrono::ceil<Duration>(goal), 4);
    // The floor keeps a slow network from shrinking the slices to nothing.
    const auto first = std::max<std::int64_t>(extent_.first_slice, 1);
    cursor_.stride = std::clamp(wanted, (first + 15) / 16, first * kMaxStrideGrowth);
  }

  const Context& context_;
  const Walk& what_;
  std::size_t side_;
  Cursor& cursor_;
  const Extent& extent_;
  bool sliced_ = false;
  std::vector<Slice> parts_{Slice{}};
  std::int64_t size_ = 0;  // Of all parts.
  std::int64_t covered_ = 0;
  int unreturned_ = 0;  // Visits that are running, or have failed.
  std::mutex mutex_;
};

}  // namespace

bool has_few_slices(const Context& context, const Region& region) {
  return std::ranges::all_of(
      kSides, [&](auto side) { return region[side].size() <= context.reader(side).info().extent.most_scattered; });
}

std::int64_t adapted_stride(std::int64_t stride, Duration took, Duration goal, double growth) {
  const double factor = std::min(growth, seconds_of(goal) / std::max(seconds_of(took), 1e-6));
  return static_cast<std::int64_t>(static_cast<double>(stride) * factor);
}

Steps walk(Context& context, const Walk& what, PerSide<Cursor>& cursors) {
  PerSide<Slicer> slicers{Slicer(context, what, kSource, cursors[kSource]),
                          Slicer(context, what, kTarget, cursors[kTarget])};
  const auto report = [&] {
    const auto source = slicers[kSource].progress();
    const auto target = slicers[kTarget].progress();
    context.report(what.stage, std::min(source.value_or(target.value_or(0)), target.value_or(source.value_or(0))));
  };
  for (bool first = true; !slicers[kSource].done() || !slicers[kTarget].done(); first = false) {
    if (!first && what.between_slices) co_await what.between_slices();
    co_await context.rest();
    std::vector<Slicer*> lanes;
    for (Slicer& slicer : slicers) lanes.insert(lanes.end(), slicer.lanes(), &slicer);
    report();
    context.run_together(lanes.size(), [&](std::size_t lane, const std::stop_token& stop) {
      while (lanes[lane]->read_next(stop) && !lanes[lane]->pauses()) report();
    });
  }
  for (Slicer& slicer : slicers) slicer.require_same_generation();
}

Steps walk(Context& context, const Walk& what) {
  PerSide<Cursor> cursors;
  co_await walk(context, what, cursors);
}

}  // namespace driftd
