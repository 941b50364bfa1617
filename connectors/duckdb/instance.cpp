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

// Keeps DuckDB's workers for a query that wants them. A slice does not: other slices use the cores, and its caller
// would spin while a worker ran its last task.
class Instance::Threads {
 public:
  Threads(Instance& instance, bool wanted) : instance_(instance), wanted_(wanted) {
    const std::scoped_lock lock(instance.mutex_);
    const std::size_t threads = wanted || instance.parallel_queries_ > 0 ? instance.most_threads_ : 1;
    if (threads != instance.threads_) instance.keeper_.run(fmt::format("SET threads = {}", threads));
    instance.threads_ = threads;
    instance.parallel_queries_ += wanted ? 1 : 0;
  }
  ~Threads() {
    const std::scoped_lock lock(instance_.mutex_);
    instance_.parallel_queries_ -= wanted_ ? 1 : 0;
  }
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;

 private:
  Instance& instance_;
  bool wanted_;
};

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
  const Threads threads(*this, !query.sliced);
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
