#include "daemon/scheduler/agenda.h"

#include <algorithm>
#include <cstdint>
#include <ranges>

namespace driftd {
namespace {

using namespace std::chrono_literals;

constexpr Duration kDefaultPeriod = 5min;
constexpr Duration kStartGap = 100ms;
constexpr Duration kFirstBackOff = 1s;
constexpr int kMostDoublings = 6;
constexpr int kStalePeriods = 3;

// The longest gap, so that a line such as "weekdays at nine" is not stale on Monday morning.
Duration longest_gap(const Cron& cron, Instant now) {
  constexpr auto kHorizon = std::chrono::days(8);
  constexpr auto kProbeStep = 1h;  // Jumps over dense firings.
  const Instant first = cron.next_after(now);
  Duration longest{};
  for (Instant probe = first; probe < first + kHorizon;) {
    const Instant next = cron.next_after(probe);
    longest = std::max(longest, next - probe);
    probe = std::max(next, probe + kProbeStep);
  }
  return longest;
}

Instant next_slot(const Schedule& schedule, Instant slot, Instant now) {
  if (const auto* cron = std::get_if<Cron>(&schedule)) return cron->next_after(now);
  const auto* interval = std::get_if<Duration>(&schedule);
  if (interval == nullptr) return now + kDefaultPeriod;  // Until the check's ending tells.
  return slot + ((now - slot) / *interval + 1) * *interval;
}

}  // namespace

Duration stale_after(const ComparisonConfig& comparison, Instant now) {
  Duration period = comparison.spec.full_sweep;
  if (const auto* interval = std::get_if<Duration>(&comparison.schedule)) period = std::max(period, *interval);
  if (const auto* cron = std::get_if<Cron>(&comparison.schedule)) period = std::max(period, longest_gap(*cron, now));
  return kStalePeriods * period + comparison.spec.grace;
}

std::optional<Instant> inherited_run(const Schedule& schedule, Instant configured_at, Instant last_finished,
                                     std::optional<Instant> next_run) {
  if (const auto* cron = std::get_if<Cron>(&schedule)) {
    return next_run > configured_at ? next_run : cron->next_after(configured_at);
  }
  return last_finished > configured_at ? next_run : std::nullopt;
}

Instant Agenda::Entry::next_run() const {
  if (sweep_requested) return std::max(paused_until, started_at);
  return std::max(paused_until, owed ? owed->at : slot);
}

Instant Agenda::Entry::next_check() const {
  return follow_up ? std::min(next_run(), std::max(paused_until, *follow_up)) : next_run();
}

Request Agenda::Entry::start(Instant now) {
  Request request = owed ? owed->request : Request::follow_up;
  if (slot <= now) {
    slot = next_slot(schedule, slot, now);
    if (request == Request::follow_up) request = Request::scheduled;
  }
  if (std::exchange(sweep_requested, false)) request = Request::sweep;
  owed.reset();
  follow_up.reset();
  started_at = now;
  running = request;
  return request;
}

std::optional<Duration> Agenda::Entry::end(const Ending& ending, Instant now) {
  const Request request = std::exchange(running, std::nullopt).value_or(Request::scheduled);
  if (ending.failure && is_transient(*ending.failure) && failures < retries) {
    const Duration delay = kFirstBackOff * (1 << std::min(failures++, kMostDoublings));
    owed = {.request = request, .at = now + delay};
    return delay;
  }
  failures = 0;
  follow_up = ending.next_look;
  if (std::holds_alternative<std::monostate>(schedule)) {
    const Duration frequent = std::min(kDefaultPeriod, full_sweep);
    if (ending.failure) {
      slot = now + frequent;
    } else if (request != Request::follow_up) {
      slot = started_at + (ending.has_indexed_watermark ? frequent : full_sweep);
    }
  }
  return std::nullopt;
}

void Agenda::add(const std::vector<ComparisonConfig>& comparisons) {
  const Instant now = clock_.now();
  const auto count = std::ssize(comparisons);
  std::int64_t position = 0;
  for (const ComparisonConfig& comparison : comparisons) {
    entries_.try_emplace(comparison.spec.name);
    update(comparison.spec.name, [&](Entry& entry) {
      entry.schedule = comparison.schedule;
      entry.full_sweep = comparison.spec.full_sweep;
      entry.retries = comparison.retries;
      entry.failures = 0;
      if (const auto* cron = std::get_if<Cron>(&entry.schedule)) {
        entry.slot = cron->next_after(now);
        return;
      }
      const auto* interval = std::get_if<Duration>(&entry.schedule);
      entry.slot = now + position++ * std::min(kStartGap, (interval != nullptr ? *interval : kDefaultPeriod) / count);
      if (entry.owed) entry.owed->at = entry.slot;
    });
  }
}

void Agenda::take_over(const std::string& name, Instant next_run, bool has_suspects) {
  const Instant now = clock_.now();
  update(name, [&](Entry& entry) {
    const bool is_default = std::holds_alternative<std::monostate>(entry.schedule);
    entry.slot = std::clamp(next_run, now, is_default ? now + entry.full_sweep : next_slot(entry.schedule, now, now));
    if (has_suspects) entry.follow_up = now;
  });
}

void Agenda::remove(const std::string& name) {
  by_time_.erase({entries_.at(name).listed_at, name});
  entries_.erase(name);
}

std::vector<Agenda::Due> Agenda::take_due() {
  const Instant now = clock_.now();
  if (now < last_seen_) follow_clock_back(last_seen_ - now);
  last_seen_ = now;

  std::vector<Due> due;
  while (!by_time_.empty() && by_time_.begin()->first <= now) {
    Due& next = due.emplace_back(Due{.name = by_time_.begin()->second});
    update(next.name, [&](Entry& entry) { next.request = entry.start(now); });
  }
  return due;
}

std::optional<Duration> Agenda::finish(const std::string& name, const Ending& ending) {
  std::optional<Duration> retry_in;
  update(name, [&](Entry& entry) { retry_in = entry.end(ending, clock_.now()); });
  return retry_in;
}

void Agenda::abandon(const std::string& name) {
  update(name, [this](Entry& entry) {
    entry.owed = {.request = std::exchange(entry.running, std::nullopt).value_or(Request::scheduled),
                  .at = clock_.now()};
  });
}

void Agenda::request_sweep(const std::string& name) {
  update(name, [](Entry& entry) { entry.sweep_requested = true; });
}

void Agenda::pause_until(const std::string& name, Instant until) {
  update(name, [until](Entry& entry) { entry.paused_until = until; });
}

bool Agenda::is_busy(const std::string& name) const {
  const Entry& entry = entries_.at(name);
  return entry.running || entry.owed || entry.sweep_requested;
}

std::optional<Instant> Agenda::next_due() const {
  if (by_time_.empty()) return std::nullopt;
  return by_time_.begin()->first;
}

Instant Agenda::next_run(const std::string& name) const {
  const Entry& entry = entries_.at(name);
  return entry.sweep_requested ? std::max(entry.next_run(), clock_.now()) : entry.next_run();
}

void Agenda::update(const std::string& name, const std::function<void(Entry&)>& change) {
  Entry& entry = entries_.at(name);
  by_time_.erase({entry.listed_at, name});
  change(entry);
  entry.listed_at = entry.next_check();
  if (!entry.running) by_time_.emplace(entry.listed_at, name);
}

// Without this, setting the system's clock back by a day would stop every interval for a day.
void Agenda::follow_clock_back(Duration step) {
  for (const std::string& name : entries_ | std::views::keys) {
    update(name, [step](Entry& entry) {
      if (!std::holds_alternative<Cron>(entry.schedule)) entry.slot -= step;
      if (entry.owed) entry.owed->at -= step;
      entry.started_at -= step;
      entry.paused_until -= step;
    });
  }
}

}  // namespace driftd
