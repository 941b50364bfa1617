#include "core/context.h"

#include <algorithm>
#include <exception>
#include <mutex>
#include <thread>

namespace driftd {

std::optional<TimeRange> Context::fresh_range() const {
  if (!plan.sides[kSource].watermark || spec.guessed_watermark || spec.grace <= Duration::zero()) return std::nullopt;
  const Instant now = source_now();
  return TimeRange{moment_from(now - spec.grace), moment_from(now + spec.grace)};
}

std::optional<std::uint64_t> Context::estimated_rows() const {
  return std::max(reader(kSource).info().estimated_rows, reader(kTarget).info().estimated_rows);
}

std::optional<std::pair<std::int64_t, std::int64_t>> Context::key_bounds() const {
  PerSide<std::optional<std::pair<std::int64_t, std::int64_t>>> bounds;
  run_together(kSides.size(), [&](std::size_t side, const std::stop_token& token) {
    bounds[side] = reader(side).key_bounds(plan.sides[side], token);
  });
  const auto& [source, target] = bounds;
  if (!source || !target) return std::nullopt;
  return {{std::min(source->first, target->first), std::max(source->second, target->second)}};
}

std::optional<Instant> Context::next_sweep_window() const {
  // Each side's next window may lie outside the other's, so go round until they agree, or it is clear they never will.
  Instant at = clock.now();
  for (int round = 0; round < 64; ++round) {
    const Instant later = reader(kTarget).sweep_allowed_at(reader(kSource).sweep_allowed_at(at));
    if (later == at) return round == 0 ? std::nullopt : std::optional(at);
    at = later;
  }
  throw Error(ErrorKind::config, "the sweep_windows of the source and of the target never overlap");
}

Steps Context::rest() {
  if (!options.unattended) co_return;
  const Instant now = clock.now();
  co_await stepper.pause_until(std::max(reader(kSource).ready_at(now), reader(kTarget).ready_at(now)));
}

void Context::run_together(std::size_t count,
                           const std::function<void(std::size_t, const std::stop_token&)>& task) const {
  if (count == 1 || !options.concurrent) {
    for (std::size_t index = 0; index < count; ++index) task(index, stop);
    return;
  }
  std::stop_source failed;
  const std::stop_callback pass_on(stop, [&] { failed.request_stop(); });
  std::once_flag first;
  std::exception_ptr failure;
  const auto guarded = [&](std::size_t index) {
    try {
      task(index, failed.get_token());
    } catch (...) {
      std::call_once(first, [&] { failure = std::current_exception(); });
      failed.request_stop();
    }
  };
  {
    std::vector<std::jthread> threads;
    for (std::size_t index = 1; index < count; ++index) threads.emplace_back(guarded, index);
    if (count > 0) guarded(0);
  }
  if (failure) std::rethrow_exception(failure);
}

void open_and_plan(const ComparisonSpec& spec, const Opener& opener, const std::stop_token& stop, TablePair& tables,
                   Plan& plan) {
  tables = opener(spec, stop);
  const auto& [source, target] = tables.readers;
  plan = make_plan(spec, {&source->info(), &target->info()},
                   [&](std::size_t side, HashScheme scheme) { return tables.readers[side]->computes(scheme, stop); });
}

}  // namespace driftd
