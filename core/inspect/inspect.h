#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/clock.h"
#include "core/inspect/inspection.h"
#include "core/steps.h"

namespace driftd {

struct CheckResult;
struct ComparisonSpec;
struct Context;

// A comparison's statistics and the outcomes of its checks. They cost scans, so they are kept from sweep to sweep.
struct Inspection {
  // Brings them up to date if the settings, the columns or the last finished sweep are not those that they were taken
  // for. Keeps to the load budget and the sweep windows. After an Error they are as before, and still due.
  Steps refresh(Context& context, std::optional<Instant> last_sweep_began);

  // Fills in as much as the specification asks for, and allows to be shown.
  void describe(const ComparisonSpec& spec, CheckResult& result) const;

  std::string occasion;                    // A digest of what they were taken for.
  std::vector<StatisticsDiff> statistics;  // With values only under `show_values`.
  std::vector<RuleOutcome> checks;
};

}  // namespace driftd
