#pragma once

#include <optional>

#include "tests/conformance/engines.h"

namespace driftd {

// Nothing unless DRIFTD_TEST_SNOWFLAKE holds a connection's keys as JSON: a stand-in's, or a real account's.
[[nodiscard]] std::optional<Quirks> snowflake_engine();

}  // namespace driftd
