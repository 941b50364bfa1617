#pragma once

#include <memory>

#include "connectors/sql/engine.h"
#include "core/spec.h"

namespace driftd::files {

// Parquet, CSV and JSON files in a folder, a bucket or on a web server.
[[nodiscard]] std::unique_ptr<Engine> make_engine(const ConnectionSpec& spec);

}  // namespace driftd::files
