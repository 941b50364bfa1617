#pragma once

#include <string>
#include <string_view>

#include "config/config.h"
#include "core/result_json.h"

namespace driftd {

using LogLevel = LogConfig::Level;

// Both are safe to call from any thread.
void configure_log(const LogConfig& config);
// One line on standard error. In text, the fields follow the message as name=value.
void write_log(LogLevel level, std::string_view message, const JsonFields& fields = {});
// The same about one comparison.
void log_about(const std::string& name, LogLevel level, std::string_view message, JsonFields fields = {});

}  // namespace driftd
