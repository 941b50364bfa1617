#pragma once

#include <string>

#include "core/result.h"

namespace driftd {

// A result's error, drift, failed checks, lag and suspects in a phrase without keys, as in "2 missing, 1 changed".
// Empty when it has none. Not escaped.
[[nodiscard]] std::string findings_of(const CheckResult& result);

}  // namespace driftd
