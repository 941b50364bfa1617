#pragma once

#include <filesystem>
#include <vector>

#include "config/section.h"
#include "core/spec.h"

namespace driftd::config {

// The keys `checks` and `statistics`.
void read_checks(Section& section, ComparisonSpec& spec);

// A file that holds a list of rules, alone or under the key `checks`. Throws Error of kind `config`.
[[nodiscard]] std::vector<CheckRule> load_rules(const std::filesystem::path& file);

}  // namespace driftd::config
