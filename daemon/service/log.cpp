#include "daemon/service/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <atomic>
#include <memory>
#include <string>

#include "daemon/report/text.h"

namespace driftd {
namespace {

// In the order of LogLevel.
constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};

spdlog::level::level_enum spdlog_level(LogLevel level) { return kLevels.at(static_cast<std::size_t>(level)); }

spdlog::logger make_logger(const std::string& pattern) {
  spdlog::logger logger("driftd", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger.set_pattern(pattern, spdlog::pattern_time_type::utc);
  return logger;
}

struct Loggers {
  spdlog::logger text = make_logger("%Y-%m-%dT%H:%M:%S.%eZ %-7l %v");
  spdlog::logger json = make_logger(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})");
  std::atomic<LogConfig::Format> format = LogConfig::Format::text;
};

Loggers& loggers() {
  static Loggers instance;
  return instance;
}

}  // namespace

void configure_log(const LogConfig& config) {
  loggers().format = config.format;
  loggers().text.set_level(spdlog_level(config.level));
  loggers().json.set_level(spdlog_level(config.level));
}

void write_log(LogLevel level, std::string_view message, const JsonFields& fields) {
  if (loggers().format == LogConfig::Format::json) {
    std::string line = "\"message\":" + json_string(message);
    for (const auto& [name, value] : fields) line += fmt::format(",\"{}\":{}", name, value);
    loggers().json.log(spdlog_level(level), line);
  } else {
    std::string line(message);
    for (const auto& [name, value] : fields) line += fmt::format(" {}={}", name, value);
    loggers().text.log(spdlog_level(level), printable(line));
  }
}

void log_about(const std::string& name, LogLevel level, std::string_view message, JsonFields fields) {
  fields.emplace(fields.begin(), "comparison", json_string(name));
  write_log(level, message, fields);
}

}  // namespace driftd
