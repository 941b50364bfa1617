#pragma once

#include <string_view>

// The files that the build embeds.
namespace driftd::html {

extern const std::string_view kStyle;   // daemon/report/style.css
extern const std::string_view kScript;  // daemon/pages/live.js

}  // namespace driftd::html
