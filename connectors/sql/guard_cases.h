#pragma once

#include <string>
#include <vector>

#include "core/plan/plan.h"

// What the guard tries on a server.
namespace driftd {

// Values that the column can hold, as text, chosen to show a lost digit, a wrong sign, case, padding or escape.
[[nodiscard]] std::vector<std::string> samples_for(const Column& column);

// The column as it is planned against each counterpart that changes its hash, and first against itself.
[[nodiscard]] std::vector<PlannedColumn> pairings_of(const Column& column);

}  // namespace driftd
