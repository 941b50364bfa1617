#include "connectors/duckdb/transport.h"

#include <fmt/format.h>

#include <mutex>
#include <random>
#include <thread>

#include "connectors/duckdb/adbc.h"
#include "connectors/sql/alarm.h"
#include "connectors/sql/dialect.h"
#include "connectors/sql/embedded.h"
#include "core/error.h"
#include "core/values/text.h"

namespace driftd::duckdb {
namespace {

constexpr std::chrono::milliseconds kLockPoll{50};
// DuckDB fills whatever it is allowed with blocks that a scan never reads again. So it starts small.
constexpr int kFirstMegabytes = 48;
constexpr int kMostMegabytes = 3072;

std::map<std::string, std::string> instance_options() {
  std::random_device random;
  return {
      {"threads", "1"},
      {"memory_limit", fmt::format("{}MB", kFirstMegabytes)},
      {"temp_directory", std::filesystem::temp_directory_path() / fmt::format("driftd-{:x}{:x}", random(), random())},
      {"autoinstall_known_extensions", "false"},
      {"autoload_known_extensions", "false"}};
}

// The name that DuckDB would give the file's catalogue, which its views may use.
std::string catalogue_name(const std::filesystem::path& path) {
  const std::string file = path.filename();
  const std::string stem = file.substr(0, file.find('.', 1));
  const auto is = [&](std::string_view reserved) { return same_ignoring_case(stem, reserved); };
  return is("main") || is("temp") || is("system") || is("memory") ? stem + "_db" : stem;
}

// An in-memory instance to which one file is attached while it has readers. A process has one for each file, because
// closing a second would drop the first one's lock.
class SharedFile {
 public:
  static std::shared_ptr<SharedFile> of(const ConnectionSpec& spec) {
    static std::mutex mutex;
    static std::map<std::filesystem::path, std::weak_ptr<SharedFile>> files;
    const auto path = database_path(spec);
    const std::scoped_lock lock(mutex);
    auto& known = files[std::filesystem::weakly_canonical(path)];
    auto file = known.lock();
    if (!file) known = file = std::make_shared<SharedFile>(path);
    return file;
  }

  explicit SharedFile(std::filesystem::path path)
      : path_(std::move(path)),
        catalogue_(quoted_name(catalogue_name(path_))),
        database_(instance_options()),
        keeper_(database_) {
    keeper_.run("SET GLOBAL TimeZone = 'UTC'");
  }

  void read(const Query& query, const Timeouts& timeouts, const std::stop_token& stop, const ValueSink& sink) {
    attach(timeouts.lock, stop);
    try {
      Connection connection(database_);
      connection.run("USE " + catalogue_);
      stream(connection, query, timeouts.query, stop, sink);
    } catch (const OutOfMemory& error) {
      detach();
      if (allow_more_memory()) throw Conflict(error.what());
      throw;
    } catch (...) {
      detach();
      throw;
    }
    detach();
  }

 private:
  static void stream(Connection& connection, const Query& query, Duration limit, const std::stop_token& stop,
                     const ValueSink& sink) {
    const Alarm alarm(limit, stop, [&] { connection.cancel(); });
    try {
      connection.run(query, sink);
    } catch (const Error&) {
      alarm.throw_if_rang();
      throw;
    }
    alarm.throw_if_rang();
  }

  void attach(Duration patience, const std::stop_token& stop) {
    for (Duration waited{};; waited += kLockPoll) {
      try {
        const std::scoped_lock lock(mutex_);
        if (readers_ == 0) {
          std::ignore = file_identity(path_);
          keeper_.run(
              fmt::format("ATTACH {} AS {} (TYPE duckdb, READ_ONLY)", quoted_with('\'', path_.string()), catalogue_));
        }
        ++readers_;
        return;
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::locked || waited >= patience) throw;
      }
      throw_if_stopped(stop);
      std::this_thread::sleep_for(kLockPoll);
    }
  }

  bool allow_more_memory() {
    const std::scoped_lock lock(mutex_);
    if (megabytes_ >= kMostMegabytes) return false;
    megabytes_ *= 4;
    keeper_.run(fmt::format("SET memory_limit = '{}MB'", megabytes_));
    return true;
  }

  void detach() {
    const std::scoped_lock lock(mutex_);
    if (--readers_ == 0) keeper_.run("DETACH " + catalogue_);
  }

  std::filesystem::path path_;
  std::string catalogue_;
  Database database_;
  std::mutex mutex_;
  Connection keeper_;
  int readers_ = 0;
  int megabytes_ = kFirstMegabytes;
};

class DuckdbTransport final : public Transport {
 public:
  explicit DuckdbTransport(const ConnectionSpec& spec) : file_(SharedFile::of(spec)), timeouts_(spec.timeouts) {}

  void run(const Query& query, const std::stop_token& stop, const ValueSink& sink) override {
    file_->read(query, timeouts_, stop, sink);
  }

 private:
  std::shared_ptr<SharedFile> file_;
  Timeouts timeouts_;
};

}  // namespace

std::unique_ptr<Transport> open_transport(const ConnectionSpec& spec) {
  return std::make_unique<DuckdbTransport>(spec);
}

void write(const std::string& path, const std::string& sql) {
  Database database({{"path", path}, {"threads", "1"}});
  Connection(database).run(sql);
}

}  // namespace driftd::duckdb
