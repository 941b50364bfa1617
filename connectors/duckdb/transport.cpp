#include "connectors/duckdb/transport.h"

#include <fmt/format.h>

#include <mutex>
#include <thread>

#include "connectors/duckdb/adbc.h"
#include "connectors/duckdb/instance.h"
#include "connectors/sql/dialect.h"
#include "connectors/sql/embedded.h"
#include "core/error.h"
#include "core/values/text.h"

namespace driftd::duckdb {
namespace {

constexpr std::chrono::milliseconds kLockPoll{50};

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
      : path_(std::move(path)), catalogue_(quoted_name(catalogue_name(path_))) {}

  void read(const Query& query, const Timeouts& timeouts, const std::stop_token& stop, const ValueSink& sink) {
    attach(timeouts.lock, stop);
    try {
      instance_->read("USE " + catalogue_, query, timeouts.query, stop, sink);
    } catch (...) {
      detach();
      throw;
    }
    detach();
  }

 private:
  void attach(Duration patience, const std::stop_token& stop) {
    for (Duration waited{};; waited += kLockPoll) {
      try {
        const std::scoped_lock lock(mutex_);
        if (!instance_) instance_ = std::make_unique<Instance>(std::map<std::string, std::string>(), 1);
        const std::string identity = file_identity(path_);
        // Readers that overlap would otherwise keep a replaced file attached for good.
        if (readers_ > 0 && identity != attached_)
          throw Error(ErrorKind::locked, "the file was replaced, and another query still reads the old one");
        if (readers_ == 0) {
          attached_ = identity;
          instance_->execute(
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
    if (--readers_ == 0) instance_->execute("DETACH " + catalogue_);
  }

  std::filesystem::path path_;
  std::string catalogue_;
  std::unique_ptr<Instance> instance_;  // Started by the first reader, so that two files start at once.
  std::mutex mutex_;
  int readers_ = 0;
  std::string attached_;  // The file's identity.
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
