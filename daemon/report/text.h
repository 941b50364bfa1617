#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/check.h"
#include "core/result.h"

namespace driftd {

// Escapes control characters and invalid UTF-8, so that the text stays on its line and cannot drive a terminal.
[[nodiscard]] std::string printable(std::string_view text);

// As in "1 row" and "12,000 rows".
[[nodiscard]] std::string counted(std::uint64_t count, std::string_view noun);

// Reports for a person. Each ends with a newline.
[[nodiscard]] std::string result_text(const CheckResult& result, bool coloured = false);
[[nodiscard]] std::string plan_text(std::string_view comparison, const PlanSummary& plan);

}  // namespace driftd
