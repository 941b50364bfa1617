#pragma once

#include <string>
#include <string_view>

#include "core/result.h"

// The cards that show one result, in the report and on its status page.
namespace driftd::html {

// The headline figures and the facts.
[[nodiscard]] std::string summary(const CheckResult& result);
// Causes, the map of keys, columns, schema, checks, statistics, rows and keys, as far as the result has them.
[[nodiscard]] std::string findings(const CheckResult& result);

[[nodiscard]] std::string card(std::string_view title, std::string_view markup, std::string_view css_class = "");

}  // namespace driftd::html
