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

std::map<std::string, std::string> options_of(const ConnectionSpec& spec) {
  std::random_device random;
  std::map<std::string, std::string> options = spec.settings;
  options.erase("path");
  options.insert(
      {{"threads", "1"},
       {"memory_limit", "128MB"},
       {"temp_directory", std::filesystem::temp_directory_path() / fmt::format("driftd-{:x}{:x}", random(), random())},
       {"autoinstall_known_extensions", "false"},
       {"autoload_known_extensions", "false"}});
  return options;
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
    if (!file) known = file = std::make_shared<SharedFile>(path, spec);
    return file;
  }

  SharedFile(std::filesystem::path path, const ConnectionSpec& spec)
      : path_(std::move(path)),
        catalogue_(quoted_name(catalogue_name(path_))),
        database_(options_of(spec)),
        keeper_(database_) {
    keeper_.run("SET GLOBAL TimeZone = 'UTC'");
  }

  void read(const Query& query, const Timeouts& timeouts, const std::stop_token& stop, const ValueSink& sink) {
    attach(timeouts.lock, stop);
    try {
      Connection connection(database_);
      connection.run("USE " + catalogue_);
      stream(connection, query, timeouts.query, stop, sink);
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
      connection.run(query.sql, sink);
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
