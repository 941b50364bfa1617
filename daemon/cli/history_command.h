#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <vector>

#include "config/config.h"
#include "core/clock.h"
#include "daemon/report/exit_code.h"

namespace driftd {

struct HistoryArguments {
  std::vector<std::string> only;  // --only NAME...
  std::size_t limit = 20;         // --limit N, for each list.
  std::string since;              // --since: a duration such as 2h, a date, or a time with its offset.
  bool keys = false;              // --keys: also list the drifted keys.
  bool json = false;              // --format json
  std::size_t require_clean = 0;  // --require-clean N
  bool allow_tolerated = false;   // --allow-tolerated
};

// `driftd history`: prints runs and incidents from the configured history, or else from the default one of `serve`.
// Throws Error, of kind `config` for a bad argument.
void print_history(const Config& config, const HistoryArguments& arguments, const Clock& clock, std::ostream& out);

// `driftd history --require-clean`: prints a line for each of the configuration's comparisons. Throws Error.
[[nodiscard]] ExitCode require_clean(const Config& config, const HistoryArguments& arguments, const Clock& clock,
                                     std::ostream& out);

}  // namespace driftd
