#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/confirm/fence_watch.h"
#include "core/confirm/overflow.h"
#include "core/confirm/suspect.h"
#include "core/explain/causes.h"
#include "core/inspect/inspect.h"
#include "core/scan/scan.h"

namespace driftd {

// How to show the columns of a key.
enum class KeyStyle : std::uint8_t { text, number, timestamp, zoned_timestamp };

// The order in which results list keys.
struct KeyOrder {
  bool operator()(const std::vector<KeyPart>& a, const std::vector<KeyPart>& b) const;
};

struct Ledger {
  // A finished sweep that vouches for every row once its suspects have their verdicts.
  struct Sweep {
    Instant began;
    Instant ended;
  };

  // Forgets whatever does not hold for the context's tables, plan and fence.
  void adopt(const Context& context);

  // The suspect for a key, which is new unless it was sealed. Nothing when there is no room.
  Suspect* track(const Key& key, std::size_t room);
  [[nodiscard]] std::string digest_of(const Key& key) const;
  // Its digest, unless keys are shown.
  [[nodiscard]] std::vector<KeyPart> shown_key(std::string_view key) const;

  // Records what the rows of a confirmed key show.
  void explain(const Context& context, const Pairing& pairing, Suspect& suspect);
  void forget_gaps();
  void forget_mended_rows();

  template <typename Visit>
  void for_each_confirmed(Visit visit) const {
    const auto visit_all = [&](const auto& entries) {
      for (const auto& entry : entries) {
        if (entry.second.confirmed) visit(entry.second);
      }
    };
    visit_all(suspects);
    visit_all(sealed);
  }

  // Suspects that hold back a verdict of in sync.
  [[nodiscard]] std::uint64_t pending_rows() const;
  [[nodiscard]] bool awaits_evidence() const;
  [[nodiscard]] bool has_confirmed_key() const;
  // Draws the conclusions of the latest looks, for the overflow and for `verified_through`.
  void settle();

  // Fills in the drift and all else that outlasts a check.
  void describe(const ComparisonSpec& spec, CheckResult& result) const;

  std::uint64_t salt = 0;
  std::string key_signature;   // Keys mean nothing under another.
  std::string plan_signature;  // Nor do checksums and past sweeps.
  std::vector<KeyStyle> key_styles;
  bool show_keys = true;

  std::map<Key, Suspect> suspects;
  // By digest. Keys that may not be shown are not saved either, so after a restart a sweep must find them again.
  std::map<std::string, Suspect> sealed;
  Overflow overflow;
  std::uint64_t looks = 0;
  Marks marks;

  std::vector<std::string> lost_columns;
  std::optional<Instant> columns_lost_since;  // While that may still be lag.

  std::optional<ScanPosition> unfinished_sweep;
  std::vector<Sweep> unsettled_sweeps;
  std::optional<Instant> last_sweep_began;
  std::optional<Instant> verified_through;
  std::optional<Instant> cutoff;  // By the source's clock: incremental runs have covered watermarks up to here.
  bool needs_sweep = false;       // An incremental run found more suspects than it could keep.
  bool sweep_deferred = false;    // One is due, and waits for its window or has made way for other work.
  bool may_sweep_early = true;    // Once for each scheduled run, a follow-up may sweep.
  ScanFigures last_scan;
  std::optional<Estimate> estimate;  // Of the last sample.
  std::uint64_t source_rows = 0;     // At the last sweep, or in the sample of an attended check.
  Inspection inspection;

  RowLayout layout;
  std::vector<Gap> gaps;
  std::optional<KeySpan> key_span;
  // The values of the first few confirmed keys, under `show_values`. They are never saved.
  std::map<std::vector<KeyPart>, std::pair<Key, RowDiff>, KeyOrder> row_diffs;
};

}  // namespace driftd
