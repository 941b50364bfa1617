#pragma once

#include "config/section.h"
#include "core/spec.h"

namespace driftd::config {

// The keys for a copy that is not a mirror image.
void read_shaping(Section& section, ComparisonSpec& spec);

// Throws unless each side has a table or a query. A comparison's own setting displaces one from `defaults`.
void require_table_or_query(Section& section, ComparisonSpec& spec);

}  // namespace driftd::config
