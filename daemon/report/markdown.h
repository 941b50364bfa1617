#pragma once

#include <span>
#include <string>

#include "core/result.h"

namespace driftd {

// Fits a comment on GitHub, however many results there are: the worst come first, and it says what it left out.
[[nodiscard]] std::string markdown_report(std::span<const CheckResult> results);

}  // namespace driftd
