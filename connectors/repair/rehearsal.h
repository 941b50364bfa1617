#pragma once

#include <vector>

#include "connectors/repair/edit.h"

namespace driftd::repair {

// Fills in the constants, and has the target work out, in SELECTs of constants, what it would hold after each edit.
// Refuses unless that equals the source's row, and lies on the same side of the filter.
void rehearse(Job& job, std::vector<Edit>& edits);

}  // namespace driftd::repair
