#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "connectors/factory.h"
#include "daemon/scheduler/check_runner.h"

namespace driftd {

// The endpoint of each connection in a configuration.
class Connections {
 public:
  using Watcher = std::function<EndpointEvents(const std::string& name)>;

  Connections() = default;
  // Shares the pool and the budget of each connection that `previous` holds unchanged. Throws Error.
  Connections(const std::vector<ConnectionSpec>& specs, const Clock& clock, const Watcher& watch = {},
              const Connections* previous = nullptr);

  [[nodiscard]] Route route(const ComparisonSpec& comparison) const;
  // Whether both of the comparison's connections are shared with `previous`.
  [[nodiscard]] bool same_route(const ComparisonSpec& comparison, const Connections& previous) const;
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] std::shared_ptr<Endpoint> endpoint(const std::string& name) const { return entries_.at(name).endpoint; }

 private:
  struct Entry {
    ConnectionSpec spec;
    std::shared_ptr<Endpoint> endpoint;
  };

  // Null unless there is a connection with just these settings.
  [[nodiscard]] std::shared_ptr<Endpoint> find(const ConnectionSpec& spec) const;

  std::map<std::string, Entry> entries_;
};

}  // namespace driftd
