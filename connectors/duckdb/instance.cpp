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
      {{"threads", "1"},
       {"memory_limit", fmt::format("{}MB", megabytes)},
       {"temp_directory", std::filesystem::temp_directory_path() / fmt::format("driftd-{:x}{:x}", random(), random())},
       {"autoinstall_known_extensions", "false"},
       {"autoload_known_extensions", "false"}});
  return options;
}

}  // namespace

Instance::Instance(std::map<std::string, std::string> options, std::size_t threads, int first_megabytes)
    : database_(with_defaults(std::move(options), first_megabytes)),
      keeper_(database_),
      most_threads_(threads),
      megabytes_(first_megabytes) {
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
  const auto workers = workers_for(query);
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

// While a worker has a query's last task, the caller spins. A slice is better off without them.
std::shared_ptr<void> Instance::workers_for(const Query& query) {
  const std::scoped_lock lock(mutex_);
  const std::size_t threads = query.sliced && workers_.use_count() == 1 ? 1 : most_threads_;
  if (threads != threads_) keeper_.run(fmt::format("SET threads = {}", threads));
  threads_ = threads;
  return query.sliced ? nullptr : workers_;
}

bool Instance::allow_more_memory() {
  const std::scoped_lock lock(mutex_);
  if (megabytes_ >= kMostMegabytes) return false;
  megabytes_ *= 4;
  keeper_.run(fmt::format("SET memory_limit = '{}MB'", megabytes_));
  return true;
}

}  // namespace driftd::duckdb
