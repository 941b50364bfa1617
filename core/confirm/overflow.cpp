#include "core/confirm/overflow.h"

#include <algorithm>

#include "core/confirm/ledger.h"
#include "core/scan/lookup3.h"

namespace driftd {
namespace {

std::uint64_t print_of(const Pairing& pairing) {
  const auto& [source, copy] = pairing.sides;
  // Where the source has no version to show that it was steady, the copy must be unmoved too.
  const auto steadiness = source.version != 0 ? source.version : Lookup3::hash(1, copy.content + copy.version);
  return Lookup3::hash(pairing.key, source.content + steadiness);
}

}  // namespace

OverflowTally::OverflowTally(const Plan& plan, Ledger& ledger, Terms terms)
    : plan_(plan), ledger_(ledger), overflow_(ledger.overflow), terms_(terms) {}

bool OverflowTally::has_lasted(const Pairing& pairing) const {
  const auto print = print_of(pairing);
  return std::ranges::binary_search(overflow_.confirmed_prints, print) ||
         (terms_.ripe && std::ranges::binary_search(overflow_.waiting_prints, print));
}

void OverflowTally::add(const Pairing& pairing, bool lasted) {
  const bool confirmed = !terms_.needs_wait || lasted;
  const DriftKind kind = pairing.difference.value();
  const std::uint64_t rows = rows_affected(kind, pairing.sides);
  (confirmed ? next_.confirmed : unexplained_)[kind] += rows;
  if (confirmed || carries_over()) {
    const Findings findings = findings_of(plan_, ledger_.layout.version_column, pairing);
    (confirmed ? next_.tally : waiting_).add({ledger_.shown_key(pairing.key), kind, rows, findings});
  }
  if (!confirmed) ++next_.waiting;
  const bool keep = terms_.needs_wait && terms_.sweeps_again && (confirmed || renews_waiting());
  auto& prints = confirmed ? next_.confirmed_prints : next_.waiting_prints;
  if (keep && prints.size() < Overflow::kMostPrints) prints.push_back(print_of(pairing));
}

void OverflowTally::carry_over() {
  DriftCounts carried;
  for (const DriftKind kind : kDriftKinds) {
    carried[kind] = std::min(overflow_.confirmed[kind], unexplained_[kind]);
    next_.confirmed[kind] += carried[kind];
  }
  if (carried == unexplained_) {
    next_.tally.merge(waiting_);
  } else if (carried == overflow_.confirmed) {
    next_.tally.merge(overflow_.tally);
  }
}

void OverflowTally::finish(const Streak& restarted) {
  if (carries_over()) carry_over();
  std::ranges::sort(next_.confirmed_prints);
  std::ranges::sort(next_.waiting_prints);
  next_.vouched = overflow_.vouched && next_.confirmed.total() > 0;
  next_.streak = restarted;
  if (!renews_waiting() && next_.waiting > 0) {
    next_.waiting_prints = std::move(overflow_.waiting_prints);
    next_.streak = overflow_.streak;
  }
  overflow_ = std::move(next_);
}

}  // namespace driftd
