#pragma once

#include <map>
#include <mutex>
#include <stop_token>
#include <string>

#include "connectors/duckdb/adbc.h"
#include "core/clock.h"

namespace driftd::duckdb {

// An in-memory DuckDB that works in UTC and loads no extension by itself. Safe to use from several threads.
class Instance {
 public:
  // DuckDB fills whatever memory it is allowed with blocks that a scan never reads again. So it starts with little.
  Instance(std::map<std::string, std::string> options, std::size_t threads, int first_megabytes = 48);

  // A quick statement without a result.
  void execute(const std::string& sql);
  // Runs the query on a connection of its own, after `setup` unless that is empty. When memory runs out it raises the
  // limit and throws Conflict.
  void read(const std::string& setup, const Query& query, Duration limit, const std::stop_token& stop,
            const ValueSink& sink);

 private:
  class Threads;

  bool allow_more_memory();

  Database database_;
  std::mutex mutex_;
  Connection keeper_;
  std::size_t most_threads_;
  std::size_t threads_ = 1;
  int parallel_queries_ = 0;
  int megabytes_;
};

}  // namespace driftd::duckdb
