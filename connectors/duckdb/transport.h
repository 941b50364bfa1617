#pragma once

#include <memory>

#include "connectors/sql/transport.h"
#include "core/spec.h"

namespace driftd::duckdb {

// A reader locks writers out, so it holds the file only while a query runs.
[[nodiscard]] std::unique_ptr<Transport> open_transport(const ConnectionSpec& spec);

// See write_embedded.
void write(const std::string& path, const std::string& sql);

}  // namespace driftd::duckdb
