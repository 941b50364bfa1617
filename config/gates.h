#pragma once

#include "config/section.h"
#include "core/spec.h"

namespace driftd::config {

// `thresholds` and `expected_changes`.
void read_gates(Section& section, ComparisonSpec& spec);

}  // namespace driftd::config
