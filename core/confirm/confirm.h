#pragma once

#include <cstdint>
#include <optional>

#include "core/confirm/ledger.h"
#include "core/confirm/recall.h"

namespace driftd {

class Gatekeeper;

// Looks at the suspects until each is equal, in flight or drift.
class Confirmation {
 public:
  Confirmation(Context& context, Ledger& ledger);

  // Keeps the rows that a scan has read of a suspect, which spares a look at a table that has not changed.
  void remember(const Pairing& pairing);
  // An attended check goes on to the end, or until the fence is overdue. An unattended one waits only a moment.
  Steps run(bool include_confirmed);

  // Whether a sweep that began now would decide the overflow.
  [[nodiscard]] bool overflow_is_ripe() const;
  [[nodiscard]] bool needs_wait() const;
  // The streak of a difference that the next look will be the first to follow.
  [[nodiscard]] Streak new_streak() const;

  [[nodiscard]] bool lagging() const;
  [[nodiscard]] std::uint64_t hot_rows() const;
  [[nodiscard]] std::optional<Instant> next_look() const;
  [[nodiscard]] FenceWatch& fence() { return fence_; }
  [[nodiscard]] const Patience& patience() const { return patience_; }

 private:
  [[nodiscard]] Evidence evidence() const;
  Steps look(bool include_confirmed);
  Steps read_keys(const Scope& scope, const Evidence& known);
  Suspect::Outcome observe(Suspect& suspect, const Pairing& pairing, const Evidence& known, const Gatekeeper& gates,
                           Instant now);
  Steps await_source();
  [[nodiscard]] bool is_given_up(const Suspect& suspect) const;
  [[nodiscard]] std::optional<Instant> next_look_at(const Suspect& suspect, Instant now) const;

  Context& context_;
  Ledger& ledger_;
  FenceWatch fence_;
  Patience patience_;
  Recall recall_;
  std::uint64_t released_ = 0;  // Suspects that turned out to be in flight.
  bool source_overdue_ = false;
};

}  // namespace driftd
