#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <vector>

#include "config/config.h"
#include "core/clock.h"

namespace driftd {

struct HistoryArguments {
  std::vector<std::string> only;  // --only NAME...
  std::size_t limit = 20;         // --limit N, for each list.
  std::string since;              // --since: a duration such as 2h, a date, or a time with its offset.
  bool keys = false;              // --keys: also list the drifted keys.
  bool json = false;              // --format json
};

// `driftd history`: prints runs and incidents from the configured history, or else from the default one of `serve`.
// Throws Error, of kind `config` for a bad argument.
void print_history(const Config& config, const HistoryArguments& arguments, const Clock& clock, std::ostream& out);

}  // namespace driftd
