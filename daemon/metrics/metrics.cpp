#include "daemon/metrics/metrics.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <mutex>

#include "daemon/metrics/series.h"

namespace driftd {
namespace {

class WatchedConnection {
 public:
  void count_query(Duration took, std::optional<ErrorKind> failure) {
    const std::scoped_lock lock(mutex_);
    ++counts_.queries;
    counts_.query_time += took;
    if (failure) ++counts_.errors[*failure];
    if (!failure || *failure == ErrorKind::connection) counts_.up = !failure;
  }

  void count_throttle(Duration wait) {
    const std::scoped_lock lock(mutex_);
    counts_.throttled += wait;
  }

  ConnectionCounts counts() const {
    const std::scoped_lock lock(mutex_);
    return counts_;
  }

 private:
  mutable std::mutex mutex_;
  ConnectionCounts counts_;
};

}  // namespace

struct Metrics::Counts {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<WatchedConnection>> connections;
  DaemonCounts daemon;
};

Metrics::Metrics(const StatusBoard& board, std::string version)
    : board_(board), version_(std::move(version)), counts_(std::make_unique<Counts>()) {
  counts_->daemon.started_at = board.now();
}

Metrics::~Metrics() = default;

EndpointEvents Metrics::watch_connection(const std::string& name) {
  const std::scoped_lock lock(counts_->mutex);
  const auto watched = counts_->connections.try_emplace(name, std::make_shared<WatchedConnection>()).first->second;
  return {.on_query = std::bind_front(&WatchedConnection::count_query, watched),
          .on_throttle = std::bind_front(&WatchedConnection::count_throttle, watched)};
}

void Metrics::keep_connections(const std::vector<std::string>& names) {
  const std::scoped_lock lock(counts_->mutex);
  std::erase_if(counts_->connections,
                [&](const auto& connection) { return std::ranges::find(names, connection.first) == names.end(); });
}

void Metrics::count_history_writes(WriteOutcome outcome, std::size_t count) {
  const std::scoped_lock lock(counts_->mutex);
  counts_->daemon.history_writes[outcome] += count;
}

void Metrics::set_reload_successful(bool successful) {
  const std::scoped_lock lock(counts_->mutex);
  counts_->daemon.reload_successful = successful;
}

std::string Metrics::render() const {
  MetricsSnapshot snapshot{.now = board_.now(), .version = version_, .comparisons = board_.all()};
  {
    const std::scoped_lock lock(counts_->mutex);
    snapshot.daemon = counts_->daemon;
    for (const auto& [name, watched] : counts_->connections) snapshot.connections[name] = watched->counts();
  }
  return all_series(snapshot);
}

void Metrics::write_textfile(const std::filesystem::path& file) const {
  // The node exporter reads only *.prom, so it never sees the draft.
  const std::filesystem::path draft = fmt::format("{}.{}.tmp", file.string(), getpid());
  std::ofstream out(draft);
  out << verdict_series({.now = board_.now(), .version = version_, .comparisons = board_.all()});
  out.close();

  std::error_code failure(out ? 0 : errno, std::generic_category());
  if (out) std::filesystem::rename(draft, file, failure);
  if (!failure) return;
  const std::string message = fmt::format("cannot write the metrics file {}: {}", file.string(), failure.message());
  std::filesystem::remove(draft, failure);
  throw Error(ErrorKind::config, message);
}

}  // namespace driftd
