#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "connectors/sql/dialect.h"
#include "connectors/sql/transport.h"

namespace driftd {

class Endpoint;

// A table as SQL reaches it.
struct SqlTable {
  virtual ~SqlTable() = default;

  TableInfo info;
  std::shared_ptr<const Dialect> dialect;
  std::string relation;                                                      // For a FROM clause.
  std::string version = "NULL";                                              // The expression of a row's version.
  std::function<std::string(Endpoint&, const std::stop_token&)> generation;  // Of the extent, now.
  std::string write_mark_query;  // Its one value is the write mark. Empty when there is none.
  std::string (*written_since)(const std::string& mark) = nullptr;  // A condition.
  std::string server;  // Changes when the server may have been replaced, which calls for a new probe.
};

// A SqlTable::generation that is the one value of a query.
[[nodiscard]] decltype(SqlTable::generation) generation_from(std::string sql);

// All that is particular to one kind of database. Safe to use from several threads. Calls throw Error.
class Engine {
 public:
  virtual ~Engine() = default;

  [[nodiscard]] virtual std::unique_ptr<Transport> connect(const std::stop_token& stop) = 0;
  // Nothing when there is no such table.
  [[nodiscard]] virtual std::shared_ptr<const SqlTable> describe(Endpoint& endpoint, const std::string& table,
                                                                 const std::stop_token& stop) = 0;
  // For a server: literal rows of every kind that it hashes, in the dialect of `table`. The first column is a key.
  [[nodiscard]] virtual std::shared_ptr<const SqlTable> probe_rows(const SqlTable& /*table*/) const { return nullptr; }
};

}  // namespace driftd
