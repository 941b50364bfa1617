#pragma once

#include <map>
#include <string>
#include <vector>

#include "connectors/sql/endpoint.h"

namespace driftd::snowflake {

// A row of a SHOW command, by the names of its columns, whose order changes between releases.
using Record = std::map<std::string, std::string>;

// For SHOW, DESCRIBE and EXPLAIN, which need no running warehouse, as INFORMATION_SCHEMA does.
[[nodiscard]] std::vector<Record> ask(Endpoint& endpoint, const std::string& command, const std::stop_token& stop);
[[nodiscard]] inline std::vector<Record> show(Endpoint& endpoint, const std::string& what,
                                              const std::stop_token& stop) {
  return ask(endpoint, "SHOW " + what, stop);
}

}  // namespace driftd::snowflake
