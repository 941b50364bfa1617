#include "connectors/duckdb/instance.h"

#include <fmt/format.h>

#include <filesystem>
#include <random>

#include "connectors/sql/alarm.h"

namespace driftd::duckdb {
namespace {

constexpr int kMostMegabytes = 3072;

std::map<std::string, std::string> with_defaults(std::map<std::string, std::string> options, int megabytes) {
  std::random_device random;
  options.insert(
      {{"memory_limit", fmt::format("{}MB", megabytes)},
       {"temp_directory", std::filesystem::temp_directory_path() / fmt::format("driftd-{:x}{:x}", random(), random())},
       {"autoinstall_known_extensions", "false"},
       {"autoload_known_extensions", "false"}});
  return options;
}

}  // namespace

Instance::Instance(std::map<std::string, std::string> options, int first_megabytes)
    : database_(with_defaults(std::move(options), first_megabytes)), keeper_(database_), megabytes_(first_megabytes) {
  keeper_.run("SET GLOBAL TimeZone = 'UTC'");
  keeper_.install_functions();
}

void Instance::execute(const std::string& sql) {
  const std::scoped_lock lock(mutex_);
  keeper_.run(sql);
}

void Instance::read(const std::string& setup, const Query& query, Duration limit, const std::stop_token& stop,
                    const ValueSink& sink) {
  Connection connection(database_);
  if (!setup.empty()) connection.run(setup);
  const Alarm alarm(limit, stop, [&] { connection.cancel(); });
  try {
    connection.run(query, sink);
  } catch (const OutOfMemory& error) {
    alarm.throw_if_rang();
    if (allow_more_memory()) throw Conflict(error.what());
    throw;
  } catch (const Error&) {
    alarm.throw_if_rang();
    throw;
  }
  alarm.throw_if_rang();
}

bool Instance::allow_more_memory() {
  const std::scoped_lock lock(mutex_);
  if (megabytes_ >= kMostMegabytes) return false;
  megabytes_ *= 4;
  keeper_.run(fmt::format("SET memory_limit = '{}MB'", megabytes_));
  return true;
}

}  // namespace driftd::duckdb
