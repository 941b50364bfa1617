#pragma once

#include <vector>

#include "tests/conformance/engines.h"

namespace driftd {

// MySQL and MariaDB, where DRIFTD_TEST_MYSQL or DRIFTD_TEST_MARIADB names a server.
[[nodiscard]] std::vector<Quirks> mysql_engines();

}  // namespace driftd
