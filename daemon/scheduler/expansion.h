#pragma once

#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "config/config.h"
#include "daemon/scheduler/connections.h"

namespace driftd {

// Replaces each comparison that has `tables` by one for each table. Use from one thread at a time.
//
// Where a catalogue fails, or a pattern or an override matches nothing, a comparison under the pattern's own name stays
// among them, and all its checks fail with the cause. After a failure, the tables are those of the last listing.
class Expander {
 public:
  // Throws Error only on a stop.
  [[nodiscard]] Config expand(Config config, const Connections& connections, const std::stop_token& stop);

 private:
  class Round;
  using Listings = std::map<std::pair<std::string, TableScope>, Catalogue>;

  Listings listings_;
};

[[nodiscard]] bool has_patterns(const Config& config);

// Whether `--only wanted` means the comparison called `name`: that one, or one that was expanded from it.
[[nodiscard]] bool is_meant(const Config& config, const std::string& wanted, const std::string& name);

// The comparisons that `only` means, or all, expanded. It lists no more than it must. Throws Error on an unknown name.
[[nodiscard]] Config select_comparisons(Config config, const std::vector<std::string>& only);

}  // namespace driftd
