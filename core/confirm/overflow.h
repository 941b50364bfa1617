#pragma once

#include <cstdint>
#include <deque>

#include "core/confirm/evidence.h"
#include "core/explain/tally.h"
#include "core/scan/row_join.h"

namespace driftd {

struct Ledger;

// The differing keys that are too many to track one by one. Each leaves an eight-byte print of its key and its
// source row. When a sweep after the wait finds the same print, the row was steady and is still wrong.
struct Overflow {
  static constexpr std::size_t kMostPrints = 16'000'000;

  [[nodiscard]] std::uint64_t pending() const { return waiting + (vouched ? 0 : confirmed.total()); }

  DriftCounts confirmed;
  DriftTally tally;  // It may leave out what was confirmed before a restart.
  // Two sweeps can agree by chance on a row that changes back and forth. So `confirmed` is reported only once a
  // tracked key has been confirmed too.
  bool vouched = false;
  std::uint64_t waiting = 0;
  Streak streak;  // Of the waiting prints.
  // Sorted, and lost in a restart.
  std::deque<std::uint64_t> confirmed_prints;
  std::deque<std::uint64_t> waiting_prints;
};

// Sorts out the untracked differences of one sweep.
class OverflowTally {
 public:
  struct Terms {
    bool ripe = false;         // The earlier prints had waited long enough when the sweep began.
    bool needs_wait = true;    // Else every difference is drift at once.
    bool sweeps_again = true;  // Else no print is worth keeping.
  };

  OverflowTally(const Plan& plan, Ledger& ledger, Terms terms);

  [[nodiscard]] bool has_lasted(const Pairing& pairing) const;
  void add(const Pairing& pairing, bool lasted);
  // Replaces the overflow with this sweep's. `restarted` is the streak of prints that begin to wait now.
  void finish(const Streak& restarted);

 private:
  // A restart loses the prints. Their drift stands, as far as rows still differ, until it can be confirmed anew.
  [[nodiscard]] bool carries_over() const {
    return overflow_.confirmed_prints.empty() && !terms_.ripe && overflow_.confirmed.total() > 0;
  }
  void carry_over();
  [[nodiscard]] bool renews_waiting() const { return terms_.ripe || overflow_.waiting_prints.empty(); }

  const Plan& plan_;
  const Ledger& ledger_;
  Overflow& overflow_;
  Terms terms_;
  Overflow next_;
  DriftCounts unexplained_;  // Rows, while `waiting` counts keys.
  DriftTally waiting_;       // Only after a restart.
};

}  // namespace driftd
