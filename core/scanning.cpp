#include "core/scanning.h"

#include <algorithm>
#include <limits>

#include "core/confirm/gatekeeper.h"
#include "core/explain/survey.h"
#include "core/scan/sample.h"

namespace driftd {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostUnsettledSweeps = 32;
constexpr int kBackOffInChunks = 20;

// After this long, a sweep makes way for an incremental run and a look at the suspects.
constexpr Duration kLongestStint = 5min;

struct SweepInterrupted : std::exception {};

// How far the cutoff stays behind the source's clock.
Duration held_back(const ComparisonSpec& spec) { return spec.guessed_watermark ? Duration::zero() : spec.grace; }

}  // namespace

Scanning::Scanning(Context& context, Ledger& ledger, Confirmation& confirmation)
    : context_(context),
      ledger_(ledger),
      confirmation_(confirmation),
      quota_(std::max(context.options.max_suspects, context.spec.max_drift_keys)),
      fresh_suspects_(static_cast<std::size_t>(std::ranges::count_if(
          ledger.suspects, [](const auto& entry) { return entry.second.fresh && !entry.second.confirmed; }))),
      lenient_columns_(Gatekeeper(context.spec.gates, ledger, {}, {}).columns_passing(quota_)) {}

// Tolerated changes can fill two quotas. Any other difference gets room beyond them.
std::size_t Scanning::room_for(const Pairing& difference) const {
  if (lenient_columns_.empty()) return room();
  ColumnSet changed;
  if (difference.difference == DriftKind::changed) {
    for_each_changed_column(context_.plan, difference,
                            [&](std::size_t column, Cell) { changed.push_back(static_cast<ColumnIndex>(column)); });
  }
  return room() + (is_confined_to(changed, lenient_columns_) ? 0 : 2 * quota_);
}

// Only a sweep can decide the overflow, find sealed keys, or see that a large drift has been repaired.
bool Scanning::sweep_is_wanted() const {
  const Overflow& overflow = ledger_.overflow;
  const bool undecided = overflow.waiting > 0 && (overflow.waiting_prints.empty() || confirmation_.overflow_is_ripe());
  const bool repaired =
      overflow.confirmed.total() > 0 && !ledger_.has_confirmed_key() && (overflow.vouched || ledger_.suspects.empty());
  return ledger_.needs_sweep || !ledger_.sealed.empty() || undecided || repaired;
}

bool Scanning::sweep_is_due() const {
  if (context_.options.request == Request::sweep || ledger_.sweep_deferred) return true;
  if (context_.options.request == Request::follow_up) return ledger_.may_sweep_early && sweep_is_wanted();
  const bool has_lighter_scan = context_.plan.allows_incremental() || context_.spec.sample;
  if (ledger_.unfinished_sweep || !ledger_.last_sweep_began || !has_lighter_scan) return true;
  // The slack keeps a sweep from slipping by a whole period of the schedule.
  const Duration since = context_.clock.now() - *ledger_.last_sweep_began;
  return since >= context_.spec.full_sweep * 9 / 10 || since < Duration::zero() || sweep_is_wanted();
}

std::optional<Instant> Scanning::next_sweep() const {
  if (ledger_.sweep_deferred) return context_.next_sweep_window().value_or(context_.clock.now());
  return ledger_.may_sweep_early && sweep_is_wanted() ? std::optional(context_.clock.now() + 1s) : std::nullopt;
}

Steps Scanning::run() {
  const Request request = context_.options.request;
  if (context_.spec.sample && !context_.options.unattended) {
    co_await sample(*context_.spec.sample);
    co_return;
  }
  if (request != Request::follow_up) ledger_.may_sweep_early = true;
  if (request == Request::sweep) ledger_.unfinished_sweep.reset();
  bool interrupted = false;
  if (sweep_is_due()) {
    ledger_.sweep_deferred = request != Request::sweep && context_.next_sweep_window().has_value();
    try {
      if (!ledger_.sweep_deferred) {
        if (request == Request::follow_up) ledger_.may_sweep_early = false;
        co_await sweep(true, ledger_.last_scan);
        co_return;
      }
    } catch (const SweepInterrupted&) {
      ledger_.sweep_deferred = interrupted = true;
    }
  }
  if ((request == Request::scheduled || interrupted) && context_.plan.allows_incremental() && ledger_.cutoff) {
    co_await scan_changes(*ledger_.cutoff);
  }
  if (request == Request::scheduled && context_.spec.sample && !ledger_.sweep_deferred) {
    co_await sample(*context_.spec.sample);
  }
}

Scan::Options Scanning::scan_options() {
  const auto watch = [this](const Key& key) {
    if (ledger_.suspects.contains(key) || fresh_suspects_ >= quota_) return;
    ledger_.track(key, std::numeric_limits<std::size_t>::max())->fresh = true;
    ++fresh_suspects_;
  };
  const auto look_at = [this](const Key& key) {
    return ledger_.suspects.contains(key) || ledger_.track(key, room()) != nullptr;
  };
  return {.salt = ledger_.salt, .on_fresh = watch, .on_written = look_at};
}

Steps Scanning::between_slices() {
  const bool window_closed = context_.options.request != Request::sweep && context_.next_sweep_window();
  const bool resumable = !std::ranges::all_of(ledger_.unfinished_sweep.value().cursors, &Cursor::done);
  if (window_closed || (resumable && context_.clock.now() > began_ + kLongestStint)) throw SweepInterrupted();
  // A copy that is far behind needs its disk and processors more than the sweep does.
  FenceWatch& fence = confirmation_.fence();
  if (fence.caught_up()) fence.mark(ledger_.looks);
  fence.poll();
  if (!fence.caught_up() && ledger_.marks.outstanding.front().waited > context_.spec.max_lag / 4) {
    co_await context_.pause_for(
        std::min(context_.options.chunk_duration * kBackOffInChunks, context_.spec.max_lag / 4));
  }
}

Steps Scanning::sweep(bool tracks_new_suspects, ScanFigures& figures) {
  OverflowTally tally(context_.plan, ledger_,
                      {.ripe = confirmation_.overflow_is_ripe(),
                       .needs_wait = confirmation_.needs_wait(),
                       .sweeps_again = tracks_new_suspects});
  Scan::Options options = scan_options();
  const bool two_looks_suffice =
      !context_.options.unattended && context_.tables.fencing.strength < FenceStrength::ordered;
  options.on_difference = [&](const Pairing& pairing) {
    const Key key(pairing.key);
    if (ledger_.suspects.contains(key)) return;
    const bool lasted = tally.has_lasted(pairing);
    const DriftKind kind = pairing.difference.value();
    // Keys whose prints have lasted get room that mere lag cannot fill.
    Suspect* suspect =
        lasted || tracks_new_suspects ? ledger_.track(key, room_for(pairing) + (lasted ? quota_ : 0)) : nullptr;
    if (suspect == nullptr) {
      tally.add(pairing, lasted);
    } else if (!suspect->seen()) {
      const bool confirmed = lasted && (two_looks_suffice || pairing.sides[kSource].version != 0);
      *suspect = {.kind = kind, .first_seen = context_.clock.now(), .confirmed = confirmed, .wrong_at_rest = confirmed};
      suspect->sides = pairing.sides;
    }
  };
  DriftSurvey survey(context_, ledger_);
  options.on_compared = [&](const Pairing& pairing) {
    survey.add(pairing);
    if (pairing.difference && ledger_.suspects.contains(Key(pairing.key))) confirmation_.remember(pairing);
  };
  options.between_slices = [this] { return between_slices(); };
  Scan scan(context_, std::move(options));
  co_await scan.run(ledger_.unfinished_sweep);

  tally.finish(confirmation_.new_streak());
  figures = scan.figures();
  scanned_ = true;
  const ScanPosition finished = std::exchange(ledger_.unfinished_sweep, std::nullopt).value();
  ledger_.sealed.clear();
  survey.finish_sweep(finished);
  ledger_.needs_sweep = false;
  // A sweep that found every row in flight has shown nothing.
  if (context_.options.unattended && figures.rows_checked == 0 && figures.rows_in_flight > 0) co_return;
  ledger_.last_sweep_began = finished.began;
  ledger_.cutoff = std::max(finished.source_began - held_back(context_.spec), ledger_.cutoff.value_or(Instant::min()));
  if (!finished_sweep_began_) finished_sweep_began_ = finished.began;
}

Steps Scanning::decide_overflow() {
  const bool all_printed = ledger_.overflow.waiting == ledger_.overflow.waiting_prints.size();
  ScanFigures figures;
  co_await sweep(false, figures);
  if (all_printed) ledger_.last_scan.rows_in_flight += std::exchange(ledger_.overflow.waiting, 0);
  co_await confirmation_.run(false);
}

Steps Scanning::scan_changes(Instant last_cutoff) {
  const Instant cutoff = context_.source_now() - held_back(context_.spec);
  Instant from = std::min(last_cutoff, cutoff) - context_.spec.overlap;
  const auto is_date = [](const SidePlan& side) { return side.watermark && side.watermark->kind == Kind::date; };
  if (std::ranges::any_of(context_.plan.sides, is_date)) from = std::chrono::floor<std::chrono::days>(from);
  Scan::Options options = scan_options();
  options.watermarks = {moment_from(from), moment_from(cutoff)};
  options.on_difference = [&](const Pairing& pairing) { suspect_or_sweep(Key(pairing.key), room_for(pairing)); };
  DriftSurvey survey(context_, ledger_);
  options.on_compared = [&](const Pairing& pairing) { survey.add(pairing); };
  Scan scan(context_, std::move(options));
  std::optional<ScanPosition> position;
  co_await scan.run(position);
  survey.finish();
  ledger_.last_scan = scan.figures();
  ledger_.cutoff = cutoff;
  scanned_ = true;
}

void Scanning::suspect_or_sweep(const Key& key, std::size_t places) {
  if (ledger_.suspects.contains(key) || ledger_.track(key, places) != nullptr) return;
  // A known overflow explains the excess, and has a sweep coming.
  ledger_.needs_sweep =
      ledger_.needs_sweep || (ledger_.overflow.waiting == 0 && ledger_.overflow.confirmed.total() == 0);
}

Steps Scanning::sample(const SampleSpec& spec) {
  Sample sample(context_, spec.rows, ledger_.salt);
  co_await sample.draw();
  sampled_differences_ = sample.differing_keys();
  if (!context_.options.unattended) {
    quota_ = std::max(quota_, sampled_differences_->size());
    ledger_.source_rows = sample.source_rows();
  }
  for (const Key& key : *sampled_differences_) suspect_or_sweep(key, room());
  // Those that found no room stay undecided.
  untracked_in_sample_ =
      std::erase_if(*sampled_differences_, [&](const Key& key) { return !ledger_.suspects.contains(key); });
  ledger_.last_scan = {.mode = Mode::sample,
                       .rows_checked = sample.source_rows(),
                       .rows_compared = sample.size(),
                       .rows_in_flight = sample.fresh_rows(),
                       .candidates = sampled_differences_->size() + untracked_in_sample_};
  scanned_ = true;
}

std::optional<Estimate> Scanning::estimate() const {
  if (!sampled_differences_) return std::nullopt;
  std::uint64_t drifted = 0;
  std::uint64_t undecided = untracked_in_sample_;
  for (const Key& key : *sampled_differences_) {
    const auto found = ledger_.suspects.find(key);
    if (found != ledger_.suspects.end()) ++(found->second.confirmed ? drifted : undecided);
  }
  return estimate_of(ledger_.last_scan.rows_compared, drifted, undecided, context_.spec.sample.value().confidence);
}

void Scanning::conclude() {
  auto& unsettled = ledger_.unsettled_sweeps;
  if (finished_sweep_began_) {
    for (Ledger::Sweep& sweep : unsettled) sweep.ended = std::min(sweep.ended, context_.clock.now());
    if (unsettled.size() == kMostUnsettledSweeps) unsettled.pop_back();
    unsettled.push_back({*finished_sweep_began_, context_.clock.now()});
  }
  ledger_.settle();
}

}  // namespace driftd
