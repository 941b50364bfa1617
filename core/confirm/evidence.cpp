#include "core/confirm/evidence.h"

#include <algorithm>

namespace driftd {

Patience::Patience(const ComparisonSpec& spec, FenceStrength strength, bool is_unattended) : unattended(is_unattended) {
  if (strength >= FenceStrength::ordered) return;
  const RecheckSpec recheck = spec.recheck.value_or(RecheckSpec{});
  delay = recheck.delay;
  rounds = static_cast<std::uint32_t>(recheck.rounds);
  steady = recheck.delay * recheck.rounds;
  if (unattended && spec.recheck) {
    steady = std::max(steady, spec.grace);
  } else if (unattended) {
    steady = spec.grace > Duration::zero() ? spec.grace : spec.max_lag;
  }
  hot = std::max({steady, spec.grace, spec.max_lag});
}

Streak Streak::start(const Evidence& evidence, Instant now) {
  return {evidence.look, evidence.strength == FenceStrength::none ? std::optional(now) : std::nullopt, 0};
}

void Streak::extend(const Evidence& evidence) {
  if (evidence.passed_look < awaited_look) return;
  if (!cleared_at) cleared_at = evidence.began;
  ++rounds;
  if (evidence.conclusive()) awaited_look = evidence.look;
}

bool Streak::outlasts(Duration wait, std::uint32_t least_rounds, const Evidence& evidence) const {
  return cleared_at && rounds >= least_rounds && (wait == Duration::zero() || evidence.began >= *cleared_at + wait);
}

}  // namespace driftd
