#pragma once

#include <string>

#include "connectors/repair/edit.h"

namespace driftd::repair {

// The guarded statement of a rehearsed edit, on a line of its own. It does nothing once it has been applied.
[[nodiscard]] std::string statement_of(const Job& job, const Edit& edit);

}  // namespace driftd::repair
