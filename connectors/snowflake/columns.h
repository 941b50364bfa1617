#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/sql/engine.h"

namespace driftd::snowflake {

// `type` is the JSON in which SHOW COLUMNS, or a result's rowType, describes it.
[[nodiscard]] Column column_of(const std::string& name, const std::string& type);
[[nodiscard]] std::optional<bool> nullability_of(const std::string& type);

[[nodiscard]] std::vector<ProbeType> hashed_types();

}  // namespace driftd::snowflake
