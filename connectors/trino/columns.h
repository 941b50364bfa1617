#pragma once

#include <string>
#include <vector>

#include "connectors/sql/engine.h"

namespace driftd::trino {

// `type` is as Trino spells it in a result, such as "timestamp(6) with time zone".
[[nodiscard]] Column column_of(const std::string& name, const std::string& type);

// See Engine::probe_types.
[[nodiscard]] std::vector<ProbeType> probe_types();

}  // namespace driftd::trino
