#pragma once

#include <string>
#include <vector>

#include "connectors/files/storage.h"
#include "connectors/sql/endpoint.h"

namespace driftd::files {

// What one step of a check reaches files through.
struct Access {
  const Storage& storage;
  Endpoint& endpoint;
  const std::stop_token& stop;

  [[nodiscard]] TextRows fetch(const std::string& sql) const { return endpoint.fetch(sql, stop); }
  // Throws Error, naming the connection.
  [[noreturn]] void fail(ErrorKind kind, const std::string& message) const;
};

struct File {
  std::string path;     // Absolute, or a URL.
  std::string version;  // Changes when it is written or replaced.
  std::string name;     // Under the connection's path.
  std::string identity;
  std::uint64_t bytes = 0;
  Instant settled_at;  // Before this, a replacement could have the same version.

  bool operator==(const File& other) const { return path == other.path && version == other.version; }
  auto operator<=>(const File& other) const { return std::tie(path, version) <=> std::tie(other.path, other.version); }
};

using Files = std::vector<File>;  // Sorted.

// The data files that a file name, folder or glob stands for. There may be none.
[[nodiscard]] Files list_files(const Access& access, const std::string& table);

// The files that DuckDB reads for a name or glob in the user's own SQL, unsorted.
[[nodiscard]] Files list_as_duckdb(const Access& access, const std::string& name);

// A list for DuckDB's readers, which names exactly these files in this order.
[[nodiscard]] std::string list_literal(const Storage& storage, const Files& files);

}  // namespace driftd::files
