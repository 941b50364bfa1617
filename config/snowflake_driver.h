#pragma once

#include <map>
#include <string>

#include "config/section.h"

namespace driftd::config {

// The keys of a `snowflake` connection. They are those of Snowflake's Python connector, which driftwatch hands them to.
void read_snowflake(Section& section, std::map<std::string, std::string>& settings);

}  // namespace driftd::config
