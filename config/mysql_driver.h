#pragma once

#include <map>
#include <string>

#include "config/section.h"

namespace driftd::config {

void read_mysql(Section& section, std::map<std::string, std::string>& settings);

}  // namespace driftd::config
