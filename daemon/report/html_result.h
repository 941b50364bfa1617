#pragma once

#include <string>
#include <string_view>

#include "core/result.h"

// The cards that show one result, in the report and on its status page.
namespace driftd::html {

// The headline figures, the facts and the causes.
[[nodiscard]] std::string summary(const CheckResult& result);
// The map of keys, columns, schema, checks, rows, statistics and keys, as far as the result has them.
[[nodiscard]] std::string findings(const CheckResult& result);

[[nodiscard]] std::string card(std::string_view title, std::string_view markup, std::string_view css_class = "");

}  // namespace driftd::html
