#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/confirm/evidence.h"
#include "core/explain/findings.h"
#include "core/scan/row_join.h"

namespace driftd {

// Without row versions, a value that changes and changes back can look steady by chance. Each round makes that at
// least four times less likely.
inline constexpr std::uint32_t kRoundsWithoutVersions = 12;

// A key that was seen to differ, and the evidence for calling that drift.
struct Suspect {
  enum class Outcome : std::uint8_t {
    differs,
    equal,
    following,  // It differs only because it keeps changing.
  };

  // Takes in one look.
  Outcome observe(const Plan& plan, const Pairing& pairing, const Evidence& evidence, const Patience& patience,
                  Instant now);

  // A row that keeps changing has columns that only lag. This leaves them out of the findings.
  void keep_lasting_findings();

  [[nodiscard]] std::string print_text() const;
  [[nodiscard]] bool explained() const { return print != 0; }
  [[nodiscard]] bool seen() const { return looks > 0; }
  [[nodiscard]] bool hot() const { return source_moves > 1; }
  [[nodiscard]] bool in_flight() const { return !confirmed && (fresh || hot()); }

  DriftKind kind = DriftKind::changed;
  Instant first_seen;
  bool confirmed = false;
  bool wrong_at_rest = false;  // It was confirmed while the source stood still.
  bool fresh = false;
  std::uint32_t source_moves = 0;  // Looks at which the source had changed.
  std::uint32_t looks = 0;
  std::uint32_t churn = 0;  // Looks in a row at which both sides had moved and no fault had lasted.
  PerSide<Sighting> sides;
  // Differences that have lasted: a kind of drift, or a column and a few bits of its hash at the source. Sorted.
  std::vector<std::uint32_t> faults;
  Streak source_steady;
  Streak copy_unmoved;
  Streak faults_lasting;

  // Of a confirmed key, as it was last read.
  Findings findings;
  std::uint64_t print = 0;
  bool acknowledged = false;  // At the end of the last check.
  std::int32_t gap = 0;       // See Pattern::missing.
};

}  // namespace driftd
