#include "daemon/service/table_watch.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <set>
#include <utility>

#include "core/result_json.h"
#include "daemon/service/log.h"

namespace driftd {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

constexpr Duration kLongestPeriod = 1min;
constexpr Duration kPeriodAfterFailure = 2s;  // Within the retries of the comparison that shows the failure.
constexpr int kRestsPerListing = 10;          // A slow catalogue is asked less often.

Duration period_of(const Config& written, const Config& expanded) {
  const auto may_pass = [](const ComparisonConfig& each) { return is_transient(each.spec.unlisted_kind); };
  Duration period = std::ranges::any_of(expanded.comparisons, may_pass) ? kPeriodAfterFailure : kLongestPeriod;
  for (const ComparisonConfig& comparison : written.comparisons) {
    const auto* interval = std::get_if<Duration>(&comparison.schedule);
    if (comparison.tables && interval != nullptr) period = std::min(period, *interval);
  }
  return period;
}

void log_those_only_in(const Config& config, const Config& other, std::string_view message) {
  std::set<std::string_view> others;
  for (const ComparisonConfig& comparison : other.comparisons) others.insert(comparison.spec.name);
  for (const ComparisonConfig& comparison : config.comparisons) {
    if (comparison.spec.unlisted.empty() && !others.contains(comparison.spec.name))
      write_log(LogLevel::info, message, {{"comparison", json_string(comparison.spec.name)}});
  }
}

}  // namespace

FirstListing::FirstListing(Config config) : written(std::move(config)) {
  const SystemClock clock;
  expanded = has_patterns(written) ? expander.expand(written, Connections(written.connections, clock), {}) : written;
}

TableWatch::TableWatch(EventLoop& loop, Expander expander, Sink on_change)
    : loop_(loop), expander_(std::move(expander)), on_change_(std::move(on_change)) {}

void TableWatch::follow(Config written, Connections connections, Sink first) {
  stop();
  if (!has_patterns(written)) {
    first(written);
    return;
  }
  thread_ = std::jthread([this, written = std::move(written), connections = std::move(connections),
                          first = std::move(first)](const std::stop_token& stop) {
    try {
      watch(written, connections, first, stop);
    } catch (const Error&) {
      if (!stop.stop_requested()) throw;
    }
  });
}

void TableWatch::watch(const Config& written, const Connections& connections, const Sink& first,
                       const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  for (std::optional<Config> known; !stop.stop_requested();) {
    const auto began = Steady::now();
    Config now = expander_.expand(written, connections, stop);
    if (known) {
      log_those_only_in(now, *known, "table added");
      log_those_only_in(*known, now, "table gone from the source");
    }
    if (!known || known->comparisons != now.comparisons) {
      loop_.post([sink = known ? on_change_ : first, now, stop] {
        if (!stop.stop_requested()) sink(now);
      });
    }
    known = std::move(now);

    const auto rest = std::chrono::ceil<Duration>((Steady::now() - began) * kRestsPerListing);
    std::condition_variable_any().wait_for(lock, stop, std::max(period_of(written, *known), rest),
                                           [] { return false; });
  }
}

}  // namespace driftd
