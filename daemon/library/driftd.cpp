#include "daemon/library/driftd.h"

#include <condition_variable>
#include <mutex>
#include <random>

#include "daemon/scheduler/expansion.h"

namespace driftd {

std::vector<CheckResult> check_all(const Config& config, const std::stop_token& stop) {
  const SystemClock clock;
  const Connections connections(config.connections, clock);
  const auto shared_passes = new_shared_passes();
  std::random_device random;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  std::vector<CheckResult> results;
  for (const ComparisonConfig& comparison : Expander().expand(config, connections, stop).comparisons) {
    const ComparisonSpec& spec = comparison.spec;
    Check check(spec, connections.route(spec).opener, new_ledger(), clock,
                {.seed = std::uniform_int_distribution<std::uint64_t>()(random), .shared_passes = shared_passes}, stop);
    while (const auto wake = check.advance()) stopped.wait_for(lock, stop, *wake - clock.now(), [] { return false; });
    results.push_back(check.result());
  }
  return results;
}

}  // namespace driftd
