#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/spec.h"

namespace driftd {

// Data that is named on the command line. docs/diff.md lists the spellings.
struct Location {
  ConnectionSpec connection;
  std::string table;  // Empty when a database is named without one.
  std::string label;  // For a person. It holds no secret.
  // The connection as a configuration would have it, secrets included. Empty when it came from one.
  std::map<std::string, std::string> keys;
};

struct LocationOptions {
  std::filesystem::path config_file;  // Optional. Its connections may be named, as in `warehouse:orders`.
  std::string table;                  // For a database that is named without one.
};

// `name` becomes the connection's. Connects to nothing. Throws Error of kind `config`, which shows no secret.
[[nodiscard]] Location parse_location(const std::string& text, const std::string& name,
                                      const LocationOptions& options = {});

// From a connection's keys. Throws as above.
[[nodiscard]] Location location_of(const std::map<std::string, std::string>& keys, const std::string& name);

// One location for each of `names`. A database's table may follow it as a word of its own. Throws as above.
[[nodiscard]] std::vector<Location> parse_locations(std::span<const std::string> words,
                                                    std::span<const std::string> names, const LocationOptions& options);

}  // namespace driftd
