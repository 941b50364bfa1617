#include "core/scanning.h"

#include <algorithm>

namespace driftd {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostUnsettledSweeps = 32;
constexpr int kBackOffInChunks = 20;

struct WindowClosed : std::exception {};

}  // namespace

std::size_t Scanning::room() const { return std::max(context_.options.max_suspects, context_.spec.max_drift_keys); }

// Only a sweep can decide the overflow, find sealed keys, or see that a large drift has been repaired.
bool Scanning::sweep_is_wanted() const {
  const Overflow& overflow = ledger_.overflow;
  const bool undecided = overflow.waiting > 0 && (overflow.waiting_prints.empty() || confirmation_.overflow_is_ripe());
  const bool repaired = overflow.confirmed.total() > 0 && std::ranges::none_of(ledger_.suspects, [](const auto& entry) {
                          return entry.second.confirmed;
                        });
  return ledger_.needs_sweep || !ledger_.sealed.empty() || undecided || repaired;
}

bool Scanning::sweep_is_due() const {
  if (context_.options.request == Request::sweep || ledger_.sweep_deferred) return true;
  if (context_.options.request == Request::follow_up) return ledger_.may_sweep_early && sweep_is_wanted();
  if (ledger_.unfinished_sweep || !ledger_.last_sweep_began || !context_.plan.allows_incremental()) return true;
  // The slack keeps a sweep from slipping by a whole period of the schedule.
  const Duration since = context_.clock.now() - *ledger_.last_sweep_began;
  return since >= context_.spec.full_sweep * 9 / 10 || since < Duration::zero() || sweep_is_wanted();
}

std::optional<Instant> Scanning::next_sweep() const {
  if (ledger_.sweep_deferred) return context_.sweep_allowed_at();
  return ledger_.may_sweep_early && sweep_is_wanted() ? std::optional(context_.clock.now() + 1s) : std::nullopt;
}

Steps Scanning::run() {
  const Request request = context_.options.request;
  if (request != Request::follow_up) ledger_.may_sweep_early = true;
  if (request == Request::sweep) ledger_.unfinished_sweep.reset();
  if (sweep_is_due()) {
    ledger_.sweep_deferred = request != Request::sweep && context_.sweep_allowed_at() > context_.clock.now();
    try {
      if (!ledger_.sweep_deferred) {
        if (request == Request::follow_up) ledger_.may_sweep_early = false;
        co_await sweep(true, ledger_.last_scan);
        co_return;
      }
    } catch (const WindowClosed&) {
      ledger_.sweep_deferred = true;
    }
  }
  if (request == Request::scheduled && context_.plan.allows_incremental() && ledger_.cutoff) {
    co_await scan_changes(*ledger_.cutoff);
  }
}

Scan::Options Scanning::scan_options() {
  const auto watch = [this](const Key& key) {
    if (ledger_.suspects.contains(key)) return;
    if (Suspect* suspect = ledger_.track(key, room() / 2)) suspect->fresh = true;
  };
  return {.salt = ledger_.salt, .on_watched = watch, .between_slices = [this] { return between_slices(); }};
}

Steps Scanning::between_slices() {
  const bool sweeping = ledger_.unfinished_sweep.has_value() && !ledger_.sweep_deferred;
  if (sweeping && context_.options.request != Request::sweep && context_.sweep_allowed_at() > context_.clock.now())
    throw WindowClosed();
  // A copy that is far behind needs its disk and processors more than the sweep does.
  FenceWatch& fence = confirmation_.fence();
  if (fence.caught_up()) fence.mark(ledger_.looks);
  fence.poll();
  if (!fence.caught_up() && ledger_.marks.outstanding.front().waited > context_.spec.max_lag / 4 && !fence.overdue()) {
    co_await context_.pause_for(
        std::min(context_.options.chunk_duration * kBackOffInChunks, context_.spec.max_lag / 4));
  }
}

Steps Scanning::sweep(bool tracks_new_suspects, ScanFigures& figures) {
  OverflowTally tally(ledger_.overflow, {.ripe = confirmation_.overflow_is_ripe(),
                                         .needs_wait = confirmation_.needs_wait(),
                                         .sweeps_again = tracks_new_suspects});
  Scan::Options options = scan_options();
  options.on_difference = [&](const Pairing& pairing) {
    const Key key(pairing.key);
    if (ledger_.suspects.contains(key)) return;
    const bool has_room = ledger_.suspects.size() < room() || !ledger_.sealed.empty();
    const bool confirmed = has_room && tally.is_confirmed(pairing);
    const DriftKind kind = pairing.difference.value();
    if (Suspect* suspect = has_room && (tracks_new_suspects || confirmed) ? ledger_.track(key, room()) : nullptr) {
      if (!suspect->seen()) *suspect = {.kind = kind, .first_seen = context_.clock.now(), .confirmed = confirmed};
    } else {
      tally.add(pairing, kind);
    }
  };
  Scan scan(context_, std::move(options));
  co_await scan.run(ledger_.unfinished_sweep);

  tally.finish(confirmation_.new_streak());
  figures = scan.figures();
  scanned_ = true;
  const ScanPosition finished = std::exchange(ledger_.unfinished_sweep, std::nullopt).value();
  ledger_.sealed.clear();
  ledger_.needs_sweep = false;
  // A sweep that found every row in flight has shown nothing.
  if (context_.options.unattended && figures.rows_checked == 0 && figures.rows_in_flight > 0) co_return;
  ledger_.last_sweep_began = finished.began;
  ledger_.cutoff = std::max(finished.source_began - context_.spec.grace, ledger_.cutoff.value_or(Instant::min()));
  if (!finished_sweep_began_) finished_sweep_began_ = finished.began;
}

Steps Scanning::decide_overflow() {
  const bool all_printed = ledger_.overflow.waiting == ledger_.overflow.waiting_prints.size();
  ScanFigures figures;
  co_await sweep(false, figures);
  if (all_printed) ledger_.last_scan.rows_in_flight += std::exchange(ledger_.overflow.waiting, 0);
}

Steps Scanning::scan_changes(Instant last_cutoff) {
  const Instant cutoff = context_.source_now() - context_.spec.grace;
  Instant from = std::min(last_cutoff, cutoff) - context_.spec.overlap;
  const auto is_date = [](const SidePlan& side) { return side.watermark && side.watermark->kind == Kind::date; };
  if (std::ranges::any_of(context_.plan.sides, is_date)) from = std::chrono::floor<std::chrono::days>(from);
  Scan::Options options = scan_options();
  options.watermarks = {moment_from(from), moment_from(cutoff)};
  options.on_difference = [&](const Pairing& pairing) {
    const Key key(pairing.key);
    if (ledger_.suspects.contains(key) || ledger_.track(key, room()) != nullptr) return;
    // A known overflow explains the excess, and has a sweep coming.
    ledger_.needs_sweep =
        ledger_.needs_sweep || (ledger_.overflow.waiting == 0 && ledger_.overflow.confirmed.total() == 0);
  };
  Scan scan(context_, std::move(options));
  std::optional<ScanPosition> position;
  co_await scan.run(position);
  ledger_.last_scan = scan.figures();
  ledger_.cutoff = cutoff;
  scanned_ = true;
}

void Scanning::conclude() {
  auto& unsettled = ledger_.unsettled_sweeps;
  if (finished_sweep_began_) {
    if (unsettled.size() == kMostUnsettledSweeps) unsettled.pop_back();
    unsettled.push_back({*finished_sweep_began_, context_.clock.now()});
  }
  ledger_.settle_sweeps();
}

}  // namespace driftd
