#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/confirm/ledger.h"
#include "core/explain/bunching.h"

namespace driftd {

// Learns from the rows that one scan compares where the missing ones lie, and how far the keys reach.
class DriftSurvey {
 public:
  DriftSurvey(const Context& context, Ledger& ledger);

  // Call once the key is a suspect, if it is to become one.
  void add(const Pairing& pairing);
  // Adds to the ledger's gaps.
  void finish();
  // Replaces them, and notes the size of the table.
  void finish_sweep(const ScanPosition& sweep);

 private:
  static constexpr std::size_t kByKey = 0;
  static constexpr std::size_t kByTime = 1;

  struct Tracked {
    Key key;
    std::array<std::optional<std::string>, 2> positions;
  };

  [[nodiscard]] std::optional<std::string> position_of(std::size_t axis, const Pairing& pairing) const;
  [[nodiscard]] Gap gap_of(std::size_t axis, const Bunching::Bunch& bunch) const;
  [[nodiscard]] std::vector<Bunching::Bunch> runs_of_integers();
  void note_gaps(bool counts_overflow);

  const Context& context_;
  Ledger& ledger_;
  std::optional<ColumnIndex> time_column_;
  std::array<Bunching, 2> axes_;
  std::vector<Tracked> tracked_;        // The missing rows that are suspects.
  std::vector<std::int64_t> integers_;  // The first few missing keys, where a key is one integer.
  std::optional<KeySpan> span_;
};

}  // namespace driftd
