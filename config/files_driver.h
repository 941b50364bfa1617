#pragma once

#include <map>
#include <string>

#include "config/section.h"

namespace driftd::config {

// The keys of a `files` connection.
void read_files(Section& section, std::map<std::string, std::string>& settings);

}  // namespace driftd::config
