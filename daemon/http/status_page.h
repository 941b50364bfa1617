#pragma once

#include <string>
#include <vector>

#include "core/clock.h"
#include "daemon/status/board.h"

namespace driftd::http {

// An HTML page without scripts that lists the comparisons, the worst first.
[[nodiscard]] std::string status_page(std::vector<StatusBoard::Snapshot> comparisons, Instant now);

}  // namespace driftd::http
