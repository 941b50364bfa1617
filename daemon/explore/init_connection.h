#pragma once

#include <memory>
#include <string>

#include "config/location.h"
#include "connectors/factory.h"

namespace driftd {

// A connection that has answered.
struct TestedConnection {
  Location location;
  std::shared_ptr<Endpoint> endpoint;
  Catalogue tables;
};

// Asks on the terminal until a connection works. `clock` must outlive it. Throws Error when the input ends.
[[nodiscard]] TestedConnection ask_connection(const std::string& name, const Clock& clock);

}  // namespace driftd
