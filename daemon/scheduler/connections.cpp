#include "daemon/scheduler/connections.h"

#include <algorithm>
#include <ranges>

namespace driftd {

Connections::Connections(const std::vector<ConnectionSpec>& specs, const Clock& clock, const Watcher& watch,
                         const Connections* previous) {
  for (const ConnectionSpec& spec : specs) {
    auto endpoint = previous != nullptr ? previous->find(spec) : nullptr;
    if (!endpoint) endpoint = make_endpoint(spec, clock, watch ? watch(spec.name) : EndpointEvents{});
    entries_.emplace(spec.name, Entry{.spec = spec, .endpoint = std::move(endpoint)});
  }
}

Route Connections::route(const ComparisonSpec& comparison) const {
  const Entry& source = entries_.at(comparison.source);
  const Entry& target = entries_.at(comparison.target);
  return {.opener = make_opener(source.endpoint, target.endpoint),
          .lane = {.name = comparison.source + '\0' + comparison.target,
                   .width = std::min(source.spec.max_connections, target.spec.max_connections)}};
}

bool Connections::same_route(const ComparisonSpec& comparison, const Connections& previous) const {
  return previous.find(entries_.at(comparison.source).spec) && previous.find(entries_.at(comparison.target).spec);
}

std::vector<std::string> Connections::names() const {
  const auto keys = entries_ | std::views::keys;
  return {keys.begin(), keys.end()};
}

std::shared_ptr<Endpoint> Connections::find(const ConnectionSpec& spec) const {
  const auto found = entries_.find(spec.name);
  return found != entries_.end() && found->second.spec == spec ? found->second.endpoint : nullptr;
}

}  // namespace driftd
