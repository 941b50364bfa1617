#include "core/scan/shared_pass.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

namespace driftd {
namespace {

using namespace std::chrono_literals;

// The reader may be held up by its own target, which must not hold up the others for longer.
constexpr Duration kPatienceForStart = 10s;
constexpr Duration kPatienceForSlice = 60s;
constexpr Duration kLongestPause = 1s;

Duration next_pause(Duration waited) { return std::clamp<Duration>(waited / 20, 2ms, kLongestPause); }

// With the SidePlan, all that decides the source's sums and how they may be divided.
std::string source_of(const Context& context) {
  const ComparisonSpec& spec = context.spec;
  const TableInfo& table = context.reader(kSource).info();
  return fmt::format("{:?}{:?}{:?}{:?}{}{}/{}/{}", spec.source, table.location, table.name, spec.source_shape.query,
                     spec.source_shape.expressions, static_cast<int>(context.plan.scheme),
                     context.plan.has_key_ranges(), context.fresh_range() ? spec.grace.count() : 0);
}

}  // namespace

void SharedPass::begin(Start start, Instant now) {
  const std::scoped_lock lock(mutex_);
  start_ = std::move(start);
  last_active_ = now;
}

void SharedPass::read(const Clock& clock, const std::function<void()>& slice) {
  const auto count = [&](int change) {
    const std::scoped_lock lock(mutex_);
    reads_ += change;
    last_active_ = clock.now();
  };
  count(1);
  try {
    slice();
  } catch (...) {
    count(-1);
    throw;
  }
  count(-1);
}

void SharedPass::finish(const Cursor& cursor, const Sums& sums) {
  const std::scoped_lock lock(mutex_);
  finish_ = {cursor, sums};
}

void SharedPass::give_up() {
  const std::scoped_lock lock(mutex_);
  if (!finish_) last_active_.reset();
}

bool SharedPass::copy_start(std::optional<Start>& start) const {
  const std::scoped_lock lock(mutex_);
  start = start_;
  return start_.has_value();
}

bool SharedPass::copy_sums(ScanPosition& position) const {
  const std::scoped_lock lock(mutex_);
  if (finish_) std::tie(position.cursors[kSource], position.sums[kSource]) = *finish_;
  return finish_.has_value();
}

// The sweeps of one check have one seed.
bool SharedPass::began_as(const ScanPosition& position) const {
  const std::scoped_lock lock(mutex_);
  return start_ && start_->position.seed == position.seed && start_->position.began == position.began;
}

bool SharedPass::is_active_within(Duration period, Instant now) const {
  const std::scoped_lock lock(mutex_);
  return last_active_ && (reads_ > 0 || now < *last_active_ + period);
}

Steps SharedPass::await_start(Context& context, std::optional<Start>& start) const {
  const Instant began = context.clock.now();
  while (!copy_start(start) && is_active_within(kPatienceForStart, context.clock.now())) {
    co_await context.pause_for(next_pause(context.clock.now() - began));
  }
}

Steps SharedPass::await_sums(Context& context, ScanPosition& position, const std::function<Steps()>& meanwhile) const {
  const Instant began = context.clock.now();
  Instant attended_at = began;
  while (!copy_sums(position) && is_active_within(kPatienceForSlice, context.clock.now())) {
    co_await context.pause_for(next_pause(context.clock.now() - began));
    // It may query both databases.
    if (!context.options.unattended || !meanwhile || context.clock.now() - attended_at < kLongestPause) continue;
    co_await context.rest();
    co_await meanwhile();
    attended_at = context.clock.now();
  }
}

std::vector<SharedPasses::Entry>& SharedPasses::entries_of(const Context& context) {
  const Instant now = context.clock.now();
  const auto is_over = [&](const Entry& entry) { return !entry.pass->is_active_within(kPatienceForSlice, now); };
  if (std::chrono::abs(now - tidied_at_) > kPatienceForSlice) {
    tidied_at_ = now;
    std::erase_if(entries_, [&](const auto& source) { return std::ranges::all_of(source.second, is_over); });
  }
  std::vector<Entry>& entries = entries_[source_of(context)];
  std::erase_if(entries, is_over);
  return entries;
}

std::shared_ptr<SharedPass> SharedPasses::join(const Context& context, bool may_borrow) {
  const std::string& name = context.spec.name;
  const SidePlan& plan = context.plan.sides[kSource];
  const std::scoped_lock lock(mutex_);
  std::vector<Entry>& entries = entries_of(context);
  std::shared_ptr<SharedPass> latest;
  for (Entry& entry : entries) {
    if (entry.spent.insert(name).second && may_borrow && entry.plan == plan) latest = entry.pass;
  }
  if (latest) return latest;
  entries.push_back({plan, {name}, std::make_shared<SharedPass>(name, context.clock.now())});
  return entries.back().pass;
}

void SharedPasses::forgo(const Context& context) {
  const std::scoped_lock lock(mutex_);
  for (Entry& entry : entries_of(context)) entry.spent.insert(context.spec.name);
}

std::shared_ptr<SharedPass> SharedPasses::rejoin(const Context& context, const ScanPosition& position) {
  const std::scoped_lock lock(mutex_);
  const std::vector<Entry>& entries = entries_of(context);
  const auto found = std::ranges::find_if(entries, [&](const Entry& entry) {
    return entry.pass->began_as(position) && entry.plan == context.plan.sides[kSource];
  });
  return found != entries.end() ? found->pass : nullptr;
}

std::shared_ptr<SharedPasses> new_shared_passes() { return std::make_shared<SharedPasses>(); }

}  // namespace driftd
