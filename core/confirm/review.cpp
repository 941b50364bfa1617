#include "core/confirm/review.h"

#include "core/confirm/gatekeeper.h"

namespace driftd {

State state_of(const CheckResult& result, const Ledger& ledger, bool unattended) {
  if (result.error) return State::error;
  if (result.has_drift()) return State::drift;
  if (result.lagging) return State::lagging;
  const bool undecided = result.rows_pending > 0 || ledger.needs_sweep || ledger.columns_lost_since;
  if (!unattended && result.mode == Mode::sample) return undecided ? State::lagging : State::unknown;
  const bool all_in_flight =
      result.mode == Mode::full && result.rows_checked == 0 && ledger.last_scan.rows_in_flight > 0;
  if (!undecided && result.verified_through && !(unattended && all_in_flight)) return State::in_sync;
  return unattended ? State::pending : State::lagging;
}

CheckResult reviewed(CheckResult last, const ComparisonSpec& spec, const Ledger& ledger, const std::vector<Ack>& acks,
                     Instant now) {
  Gatekeeper(spec.gates, ledger, acks, now).judge(last);
  if (last.state != State::unknown) last.state = state_of(last, ledger, true);
  return last;
}

}  // namespace driftd
