#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "connectors/sql/catalogue.h"
#include "connectors/sql/key_search.h"
#include "core/check.h"
#include "core/clock.h"
#include "core/error.h"
#include "core/spec.h"

namespace driftd {

// One named connection: its pool and its load budget. Safe to share between comparisons and threads.
// It connects on first use, and holds a pooled connection for one query at a time.
class Endpoint;

// Each is optional, and is called from any thread.
struct EndpointEvents {
  // Every query or failed attempt to connect. The database is down after ErrorKind::connection, and up after success.
  std::function<void(Duration took, std::optional<ErrorKind> failure)> on_query;
  std::function<void(Duration wait)> on_throttle;
};

// `clock` must outlive the endpoint.
[[nodiscard]] std::shared_ptr<Endpoint> make_endpoint(const ConnectionSpec& spec, const Clock& clock,
                                                      EndpointEvents events = {});

// With `on_key`, a comparison without a `primary_key` looks for one, in the rows if need be, and tells what it found.
[[nodiscard]] Opener make_opener(std::shared_ptr<Endpoint> source, std::shared_ptr<Endpoint> target,
                                 std::function<void(const FoundKey&)> on_key = {});

// Tables and views, in the order of their paths. Throws Error.
[[nodiscard]] Catalogue list_tables(Endpoint& endpoint, const TableScope& scope, const std::stop_token& stop);

// Runs statements that write to a DuckDB or SQLite file, creating it if need be. For the demo and the tests:
// no check ever calls it. Throws Error.
void write_embedded(Driver driver, const std::string& path, const std::string& sql);

}  // namespace driftd
