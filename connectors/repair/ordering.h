#pragma once

#include <vector>

#include "connectors/repair/edit.h"

namespace driftd::repair {

// Removals, then updates, then inserts. An update that frees a unique value comes before one that takes it. Refuses
// updates that wait for each other.
[[nodiscard]] std::vector<const Edit*> in_order(const Job& job, const std::vector<Edit>& edits);

}  // namespace driftd::repair
