#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "connectors/factory.h"
#include "daemon/history/write_outcome.h"
#include "daemon/status/board.h"

namespace driftd {

// The Prometheus page. A comparison's series are read from the board at each scrape, so they come and go with it.
// Safe to use from any thread. Nothing here touches a database.
class Metrics {
 public:
  // `board` must outlive the metrics.
  Metrics(const StatusBoard& board, std::string version);
  ~Metrics();
  Metrics(const Metrics&) = delete;
  Metrics& operator=(const Metrics&) = delete;

  // For make_endpoint(). The same name keeps its counts. The callbacks may outlive the metrics.
  [[nodiscard]] EndpointEvents watch_connection(const std::string& name);
  // Drops the series of every other connection.
  void keep_connections(const std::vector<std::string>& names);

  void count_history_writes(WriteOutcome outcome, std::size_t count);
  void set_reload_successful(bool successful);

  // The answer to a scrape.
  [[nodiscard]] std::string render() const;
  // Replaces `file` in one step with the node exporter's textfile: the series that make sense after a one-shot run.
  // Throws Error.
  void write_textfile(const std::filesystem::path& file) const;

 private:
  struct Counts;

  const StatusBoard& board_;
  std::string version_;
  std::unique_ptr<Counts> counts_;
};

}  // namespace driftd
