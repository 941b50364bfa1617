#pragma once

#include <arrow-adbc/adbc.h>

#include <map>
#include <string>

#include "connectors/sql/transport.h"
#include "core/error.h"

// DuckDB through its ADBC driver. Calls throw Error.
namespace driftd::duckdb {

class OutOfMemory : public Error {
 public:
  explicit OutOfMemory(const std::string& message) : Error(ErrorKind::query, message) {}
};

class Database {
 public:
  explicit Database(const std::map<std::string, std::string>& options);
  ~Database();
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

 private:
  friend class Connection;
  AdbcDatabase handle_{};
};

// Use from one thread at a time, except for cancel.
class Connection {
 public:
  explicit Connection(Database& database);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  // Call on one connection of a database that is to scan.
  void install_functions() const;
  // A scan, which asks for batches or says which rows it wants, goes through a Tap.
  void run(const Query& query, const ValueSink& sink);
  // Streams the result, if there is a sink.
  void run(const std::string& sql, const ValueSink& sink = nullptr);
  // Does nothing while no query runs.
  void cancel();

 private:
  AdbcConnection handle_{};
};

}  // namespace driftd::duckdb
