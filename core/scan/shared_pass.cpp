#include "core/scan/shared_pass.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace driftd {
namespace {

using namespace std::chrono_literals;

// The reader may be held up by its own target, which must not hold up the others for longer.
constexpr Duration kPatienceForStart = 10s;
constexpr Duration kPatienceForSlice = 60s;

Duration next_pause(Duration waited) { return std::clamp<Duration>(waited / 20, 2ms, 1s); }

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

bool SharedPass::has_start() const {
  const std::scoped_lock lock(mutex_);
  return start_.has_value();
}

bool SharedPass::has_sums() const {
  const std::scoped_lock lock(mutex_);
  return finish_.has_value();
}

bool SharedPass::has_seed(std::uint64_t seed) const { return has_start() && start_->position.seed == seed; }

bool SharedPass::is_active_within(Duration period, Instant now) const {
  const std::scoped_lock lock(mutex_);
  return last_active_ && (reads_ > 0 || now < *last_active_ + period);
}

Steps SharedPass::await_start(Context& context, std::optional<Start>& start) const {
  for (const Instant began = context.clock.now();
       !has_start() && is_active_within(kPatienceForStart, context.clock.now());) {
    co_await context.pause_for(next_pause(context.clock.now() - began));
  }
  if (has_start()) start = start_;
}

Steps SharedPass::await_sums(Context& context, ScanPosition& position, const std::function<Steps()>& meanwhile) const {
  for (const Instant began = context.clock.now();
       !has_sums() && is_active_within(kPatienceForSlice, context.clock.now());) {
    co_await context.pause_for(next_pause(context.clock.now() - began));
    if (context.options.unattended && meanwhile) co_await meanwhile();
  }
  if (has_sums()) std::tie(position.cursors[kSource], position.sums[kSource]) = *finish_;
}

std::shared_ptr<SharedPass> SharedPasses::join(const Context& context) {
  const std::string source = source_of(context);
  const Instant now = context.clock.now();
  const SidePlan& plan = context.plan.sides[kSource];
  const std::scoped_lock lock(mutex_);
  std::erase_if(entries_, [&](const Entry& entry) { return !entry.pass->is_active_within(kPatienceForSlice, now); });
  for (Entry& entry : entries_) {
    if (entry.source == source && entry.plan == plan && entry.members.insert(context.spec.name).second) {
      return entry.pass;
    }
  }
  entries_.push_back({source, plan, {context.spec.name}, std::make_shared<SharedPass>(context.spec.name, now)});
  return entries_.back().pass;
}

std::shared_ptr<SharedPass> SharedPasses::rejoin(std::uint64_t seed) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.pass->has_seed(seed); });
  return found != entries_.end() ? found->pass : nullptr;
}

std::shared_ptr<SharedPasses> new_shared_passes() { return std::make_shared<SharedPasses>(); }

}  // namespace driftd
