#include "core/confirm/confirm.h"

#include <algorithm>
#include <set>

#include "core/confirm/gatekeeper.h"
#include "core/scan/lookup3.h"

namespace driftd {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kKeysPerRead = 20'000;
constexpr std::size_t kShortestExcerpt = 256;
constexpr Duration kUnattendedWait = 2s;
constexpr Duration kShortestPause = 50ms;
// An attended check stops watching a hot row after this many looks, which leaves time for a streak to start late.
constexpr std::uint32_t kMostAttendedLooks = 2 * (kRoundsWithoutVersions + 1);

// Between three quarters of `pause` and all of it, so that looks do not fall in step with a writer.
Duration jittered(Duration pause, std::uint64_t seed, std::uint64_t look) {
  return pause - (pause * static_cast<std::int64_t>(Lookup3::hash(static_cast<std::int32_t>(look), seed) % 256) / 1024);
}

}  // namespace

Confirmation::Confirmation(Context& context, Ledger& ledger)
    : context_(context),
      ledger_(ledger),
      fence_(context, ledger.marks),
      patience_(context.spec, context.tables.fencing.strength, context.options.unattended) {}

Evidence Confirmation::evidence() const {
  const FenceStrength strength = context_.tables.fencing.strength;
  return {strength, ledger_.looks + 1, strength == FenceStrength::none ? ledger_.looks : ledger_.marks.passed_look,
          context_.clock.now()};
}

Streak Confirmation::new_streak() const { return Streak::start(evidence(), context_.clock.now()); }

bool Confirmation::needs_wait() const { return !new_streak().outlasts(patience_.steady, patience_.rounds, evidence()); }

bool Confirmation::overflow_is_ripe() const {
  Streak streak = ledger_.overflow.streak;
  streak.extend(evidence());
  return !ledger_.overflow.waiting_prints.empty() && streak.outlasts(patience_.steady, 1, evidence());
}

void Confirmation::remember(const Pairing& pairing) {
  // A server cannot tell that it is unchanged.
  if (std::ranges::all_of(kSides, [&](auto side) { return context_.reader(side).info().is_server; })) return;
  // Whether a row is fresh changes with the clock.
  if (!context_.fresh_range() && !context_.plan.sides[kSource].multiset) recall_.keep(pairing);
}

Steps Confirmation::run(bool include_confirmed) {
  co_await look(include_confirmed);
  if (context_.options.unattended) {
    const Instant deadline = context_.clock.now() + kUnattendedWait;
    // Two more looks tell a hot row from a steady one.
    for (int round = 0; round < 2 && evidence().strength != FenceStrength::none && ledger_.pending_rows() > 0;
         ++round) {
      co_await fence_.await(deadline);
      if (!fence_.caught_up()) break;
      co_await look(false);
    }
    co_return;
  }
  const auto undecided = [&] {
    return std::ranges::any_of(ledger_.suspects, [](const auto& entry) { return !entry.second.confirmed; }) ||
           (ledger_.overflow.waiting > 0 && !ledger_.overflow.waiting_prints.empty() && !overflow_is_ripe());
  };
  for (int round = 0; undecided() && !source_overdue_; ++round) {
    co_await fence_.await();
    if (!evidence().conclusive() && !fence_.overdue()) {
      // Passing a weak fence only starts the wait, and a look records that.
      if (round == 0 && evidence().strength == FenceStrength::weak) co_await look(false);
      if (undecided()) co_await context_.pause_for(patience_.delay);
    } else if (round > 0) {
      co_await context_.pause_for(jittered(kShortestPause, context_.options.seed, ledger_.looks));
    }
    const bool overdue = fence_.overdue();
    co_await look(false);
    if (overdue && fence_.overdue()) break;
  }
}

Steps Confirmation::look(bool include_confirmed) {
  fence_.poll();
  const Evidence known = evidence();
  std::vector<Key> keys;
  for (const auto& [key, suspect] : ledger_.suspects) {
    if (include_confirmed || !suspect.explained()) keys.push_back(key);
  }
  if (keys.empty() && ledger_.overflow.waiting == 0) co_return;
  ledger_.looks = known.look;
  if (include_confirmed && !context_.spec.show_values) ledger_.row_diffs.clear();
  for (std::span rest(keys); !rest.empty() && !source_overdue_;) {
    const auto batch = rest.first(std::min(rest.size(), kKeysPerRead));
    const Scope scope{.keys = std::vector(batch.begin(), batch.end())};
    co_await read_keys(scope, known);
    rest = rest.subspan(batch.size());
  }
  ledger_.overflow.streak.extend(known);
  if (ledger_.awaits_evidence()) fence_.mark(known.look);
}

Steps Confirmation::read_keys(const Scope& scope, const Evidence& known) {
  const std::vector<Key>& keys = scope.keys.value();
  const Hashing unused;
  RowJoin join(context_.plan, keys.size(), ledger_.salt,
               std::max(affordable_excerpt(context_.plan, keys.size()), kShortestExcerpt));
  const auto add = [&](std::size_t side, const Read& read) {
    TableReader& reader = context_.reader(side);
    if (recall_.has(keys) && reader.is_unchanged(read.stop)) {
      recall_.replay(side, keys, join);
    } else {
      join.add(side, reader, read, context_.fresh_range());
    }
  };
  const Walk reading{.hashing = unused, .scope = scope, .stage = Progress::Stage::confirm, .visit = add};
  // The copy goes first, so that the source is at least as new. Where nothing waits, the order does not matter.
  PerSide<Cursor> cursors;
  if (needs_wait()) {
    cursors[kSource].done = true;
    co_await walk(context_, reading, cursors);
    co_await await_source();
    if (source_overdue_) co_return;
    cursors = {Cursor{}, Cursor{.done = true}};
  }
  co_await walk(context_, reading, cursors);

  const Instant now = context_.clock.now();
  const Gatekeeper gates(context_.spec.gates, ledger_, context_.options.acks, now);
  std::set<Key> absent(keys.begin(), keys.end());
  for (std::size_t partition = 0; partition < join.partitions(); ++partition) {
    join.join(partition, [&](const Pairing& pairing) {
      const Key key(pairing.key);
      absent.erase(key);
      Suspect& suspect = ledger_.suspects.at(key);
      const auto outcome = observe(suspect, pairing, known, gates, now);
      if (outcome == Suspect::Outcome::differs && !is_given_up(suspect)) return;
      // An unattended scan has counted the fresh rows that it watches.
      if (outcome != Suspect::Outcome::equal && !(context_.options.unattended && pairing.fresh)) ++released_;
      ledger_.suspects.erase(key);
    });
  }
  for (const Key& key : absent) ledger_.suspects.erase(key);
  ledger_.forget_mended_rows();
}

Suspect::Outcome Confirmation::observe(Suspect& suspect, const Pairing& pairing, const Evidence& known,
                                       const Gatekeeper& gates, Instant now) {
  const bool acknowledged = gates.is_acknowledged(suspect);
  const ColumnSet gated = gates.has_column_gates(suspect) ? suspect.findings.columns() : ColumnSet();
  const auto outcome = suspect.observe(context_.plan, pairing, known, patience_, now);
  if (outcome != Suspect::Outcome::differs || !suspect.confirmed) return outcome;
  ledger_.explain(context_, pairing, suspect);
  const bool as_before =
      acknowledged ? gates.is_acknowledged(suspect)
                   : suspect.kind == DriftKind::changed && std::ranges::includes(gated, suspect.findings.columns());
  if (!acknowledged && gated.empty()) {
    suspect.keep_lasting_findings();
  } else if (!as_before) {
    // What is new in a tolerated row may be lag, so it needs evidence of its own.
    suspect = {};
    return observe(suspect, pairing, known, gates, now);
  }
  return outcome;
}

Steps Confirmation::await_source() {
  const auto& backward = context_.tables.fencing.backward;
  if (!backward) co_return;
  const std::vector positions{backward->position(context_.stop)};
  const Instant began = context_.clock.now();
  while (backward->reached(positions, context_.stop) == 0) {
    const Duration waited = context_.clock.now() - began;
    source_overdue_ = waited >= context_.spec.max_lag;
    if (source_overdue_) break;
    co_await context_.pause_for(std::clamp<Duration>(waited / 2, 5ms, 1s));
  }
}

// Whether an attended check, which cannot watch for long, counts the row as in flight.
bool Confirmation::is_given_up(const Suspect& suspect) const {
  if (context_.options.unattended) return false;
  if (suspect.fresh) return true;
  return suspect.hot() && !suspect.confirmed && !fence_.overdue() &&
         (!evidence().conclusive() || suspect.looks >= kMostAttendedLooks);
}

bool Confirmation::lagging() const {
  // A mark says nothing against a sweep that began after it and needed no evidence.
  const auto since = ledger_.awaits_evidence() ? std::nullopt : ledger_.verified_through;
  return source_overdue_ || fence_.overdue(since);
}

std::uint64_t Confirmation::hot_rows() const {
  const auto hot = [](const auto& entry) { return entry.second.in_flight() && !entry.second.fresh; };
  return released_ + static_cast<std::uint64_t>(std::ranges::count_if(ledger_.suspects, hot));
}

std::optional<Instant> Confirmation::next_look_at(const Suspect& suspect, Instant now) const {
  // Scheduled runs are enough for a row that is merely fresh.
  const bool resting = suspect.fresh && !suspect.hot() && now < suspect.first_seen + context_.spec.grace;
  if (suspect.confirmed || resting) return std::nullopt;
  if (!suspect.seen()) return now + 1s;
  if (!fence_.caught_up()) return std::nullopt;
  if (evidence().conclusive()) return now + (suspect.hot() ? 1s : 4 * kShortestPause);
  // Most suspects are lag and clear soon, so look early. Later looks spread the rounds over the wait.
  const bool moving = suspect.fresh || (suspect.hot() && suspect.source_steady.rounds == 0);
  const Duration wait = moving ? patience_.hot : patience_.steady;
  const Duration spacing = std::max(wait / std::max(patience_.rounds, kRoundsWithoutVersions), kShortestPause);
  const Duration pause = std::clamp((now - suspect.first_seen) / 2, std::min<Duration>(1s, spacing), spacing);
  const Instant next = now + jittered(pause, context_.options.seed, ledger_.looks);
  const Instant due = (moving ? suspect.copy_unmoved : suspect.source_steady).cleared_at.value_or(now) + wait;
  return due > now ? std::min(next, due) : next;
}

std::optional<Instant> Confirmation::next_look() const {
  const Instant now = context_.clock.now();
  std::optional<Instant> next;
  const auto consider = [&](std::optional<Instant> at) {
    if (at && (!next || *at < *next)) next = at;
  };
  if (!fence_.caught_up()) consider(fence_.next_poll(4 * kShortestPause, 30s));
  for (const auto& entry : ledger_.suspects) consider(next_look_at(entry.second, now));
  if (ledger_.overflow.waiting > 0 && ledger_.may_sweep_early && !ledger_.sweep_deferred) {
    const auto& cleared_at = ledger_.overflow.streak.cleared_at;
    if (cleared_at || fence_.caught_up()) consider(std::max(cleared_at.value_or(now) + patience_.steady, now + 1s));
  }
  return next;
}

}  // namespace driftd
