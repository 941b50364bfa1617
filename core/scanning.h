#pragma once

#include <optional>
#include <vector>

#include "core/confirm/confirm.h"

namespace driftd {

// Decides which scan a check needs, runs it, and enters what it finds in the ledger as suspects.
class Scanning {
 public:
  Scanning(Context& context, Ledger& ledger, Confirmation& confirmation);

  // Does nothing when no scan is due.
  Steps run();
  // The second sweep of an attended check, which decides the overflow. New differences count as in flight.
  Steps decide_overflow();
  // Call after the look that follows a scan.
  void conclude();

  [[nodiscard]] bool scanned() const { return scanned_; }
  // Set after a sample. Call after the look that follows it.
  [[nodiscard]] std::optional<Estimate> estimate() const;
  // When a follow-up should sweep.
  [[nodiscard]] std::optional<Instant> next_sweep() const;

 private:
  [[nodiscard]] bool sweep_is_wanted() const;
  [[nodiscard]] bool sweep_is_due() const;
  [[nodiscard]] std::size_t room() const { return quota_ + fresh_suspects_; }
  [[nodiscard]] std::size_t room_for(const Pairing& difference) const;
  [[nodiscard]] Scan::Options scan_options();
  Steps sweep(bool tracks_new_suspects, ScanFigures& figures);
  Steps scan_changes(Instant last_cutoff);
  Steps sample(const SampleSpec& spec);
  void suspect_or_sweep(const Key& key, std::size_t places);
  Steps between_slices();

  Context& context_;
  Ledger& ledger_;
  Confirmation& confirmation_;
  std::size_t quota_;  // Of suspects. Fresh ones have a second quota, so that neither sort crowds out the other.
  std::size_t fresh_suspects_;
  ColumnSet lenient_columns_;  // Their gates let enough rows pass to use up the quota.
  Instant began_ = context_.clock.now();
  bool scanned_ = false;
  std::optional<std::vector<Key>> sampled_differences_;
  std::uint64_t untracked_in_sample_ = 0;
  std::optional<Instant> finished_sweep_began_;
};

}  // namespace driftd
