#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "core/clock.h"
#include "core/history_store.h"

namespace driftd {

struct StreakTerms {
  std::size_t sweeps = 1;
  std::string definition;  // Runs under another do not count.
  bool allows_tolerated = false;
  std::optional<Instant> since;         // Sweeps that began earlier do not count.
  std::optional<Instant> stale_before;  // The latest sweep must not have begun before it.
};

// How many full sweeps in a row, up to the latest, found nothing.
struct CleanStreak {
  std::size_t sweeps = 0;  // No more than were asked for.
  std::optional<Instant> verified_through;
  std::string obstacle;  // Why the terms are not met, for a person. Empty when they are.
};

// `latest` is the comparison's stored state, which may be newer than its last run. Throws Error.
[[nodiscard]] CleanStreak clean_streak(HistoryStore& store, const std::string& comparison,
                                       const std::optional<CheckResult>& latest, const StreakTerms& terms);

}  // namespace driftd
