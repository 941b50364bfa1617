#pragma once

#include <optional>

#include "tests/conformance/engines.h"

namespace driftd {

// Trino's memory catalog, where DRIFTD_TEST_TRINO names a server.
[[nodiscard]] std::optional<Quirks> trino_engine();

}  // namespace driftd
