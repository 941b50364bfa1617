#include "core/confirm/suspect.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "core/scan/lookup3.h"

namespace driftd {
namespace {

constexpr std::uint32_t kChurnOfAFollower = 3;
constexpr unsigned kValueBits = 12;  // Enough to notice a change, and too few to give the value away.

std::vector<std::uint32_t> faults_of(const Plan& plan, const Pairing& pairing, DriftKind kind) {
  if (kind != DriftKind::changed) return {static_cast<std::uint32_t>(kind)};
  std::vector<std::uint32_t> faults;
  for_each_changed_column(plan, pairing, [&](std::size_t column, Cell source) {
    const auto hash = source ? Lookup3::hash(*source, Lookup3::hash(pairing.key, 0)) : 0;
    faults.push_back(static_cast<std::uint32_t>((column << kValueBits) | (hash >> (64 - kValueBits))));
  });
  return faults;
}

// Of equal rows without a key: the source's count has moved on, and the copy's has come to where that was, or beyond.
bool passed_last_count(const PerSide<Sighting>& last, const PerSide<Sighting>& now) {
  const auto [low, high] = std::minmax(last[kTarget].rows, now[kTarget].rows);
  return now[kSource].rows != last[kSource].rows && low <= last[kSource].rows && last[kSource].rows <= high;
}

bool is_steady_drift(const Suspect& suspect, const Evidence& evidence, const Patience& patience) {
  const auto lasts = [&](const Streak& streak, std::uint32_t rounds) {
    return streak.outlasts(patience.steady, std::max(patience.rounds, rounds), evidence);
  };
  if (suspect.fresh || !lasts(suspect.source_steady, 0)) return false;
  if (suspect.sides[kSource].version != 0 || lasts(suspect.source_steady, kRoundsWithoutVersions)) return true;
  // Where so many rounds would take too long, the copy must at least have stood still.
  const bool rounds_are_quick = evidence.conclusive() || (patience.unattended && patience.steady > Duration::zero());
  return !rounds_are_quick && lasts(suspect.copy_unmoved, 0);
}

bool has_stopped_following(const Suspect& suspect, const Evidence& evidence, const Patience& patience) {
  // The source had moved on from this very version of the copy, and that change has been applied.
  const bool versioned_copy = evidence.strength == FenceStrength::exact && suspect.sides[kTarget].version != 0;
  return suspect.copy_unmoved.outlasts(patience.hot, versioned_copy ? 1 : kRoundsWithoutVersions, evidence) ||
         suspect.faults_lasting.outlasts(patience.hot, kRoundsWithoutVersions, evidence);
}

}  // namespace

Suspect::Outcome Suspect::observe(const Plan& plan, const Pairing& pairing, const Evidence& evidence,
                                  const Patience& patience, Instant now) {
  if (!pairing.difference) return Outcome::equal;
  const auto& [source, copy] = pairing.sides;
  const bool reached_last_source = copy.rows == sides[kSource].rows && copy.content == sides[kSource].content;
  if (seen() && copy.rows <= 1 && reached_last_source) return Outcome::following;
  if (seen() && plan.sides[kSource].multiset && passed_last_count(sides, pairing.sides)) return Outcome::following;

  kind = *pairing.difference;
  auto found = faults_of(plan, pairing, kind);
  std::vector<std::uint32_t> lasting;
  std::ranges::set_intersection(faults, found, std::back_inserter(lasting));
  const bool source_moved = source != sides[kSource];
  const bool copy_moved = copy != sides[kTarget];
  const auto update = [&](Streak& streak, bool broken) {
    if (broken || !seen()) {
      streak = Streak::start(evidence, now);
    } else {
      streak.extend(evidence);
    }
  };
  update(source_steady, source_moved);
  update(copy_unmoved, copy_moved);
  update(faults_lasting, lasting.empty());

  if (first_seen == Instant()) first_seen = now;
  source_moves += seen() && source_moved ? 1 : 0;
  churn = seen() && source_moved && copy_moved && lasting.empty() ? churn + 1 : 0;
  faults = std::move(lasting.empty() ? found : lasting);
  sides = pairing.sides;
  fresh = pairing.fresh;
  ++looks;
  // A copy that was reported for not following is mended by following. One that was wrong at rest must be seen right.
  if (churn >= kChurnOfAFollower && !wrong_at_rest) return Outcome::following;
  wrong_at_rest = wrong_at_rest || is_steady_drift(*this, evidence, patience);
  confirmed = confirmed || wrong_at_rest || has_stopped_following(*this, evidence, patience);
  return Outcome::differs;
}

void Suspect::keep_lasting_findings() {
  if (wrong_at_rest || faults_lasting.rounds <= copy_unmoved.rounds) return;
  std::erase_if(findings.changes, [&](const ColumnFinding& finding) {
    return std::ranges::none_of(faults, [&](std::uint32_t fault) { return fault >> kValueBits == finding.column; });
  });
  findings.behind = 0;
}

std::string Suspect::print_text() const { return explained() ? fmt::format("{:016x}", print) : ""; }

}  // namespace driftd
