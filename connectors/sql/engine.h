#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "connectors/sql/dialect.h"
#include "connectors/sql/transport.h"
#include "core/table_reader.h"

namespace driftd {

class Endpoint;

// Keeps a table that has no transactions, such as a set of files, from changing unnoticed under a check.
class Snapshot {
 public:
  virtual ~Snapshot() = default;
  // Later queries read the table as it is now.
  virtual void advance(Endpoint& endpoint, const std::stop_token& stop) = 0;
  // Throws Replaced when what a query has read so far was altered since. Mere additions do not count.
  virtual void require_intact(Endpoint& endpoint, const std::stop_token& stop) = 0;
};

// Cuts a slice into stretches, each of which ends at the least key of the next range. The stretches stop short of the
// slice's end where that range is empty, or that key lies before the last cut or too far ahead.
struct KeyWalk {
  std::string relation;
  std::string key;         // An indexed integer column.
  std::uint64_t mask = 0;  // The keys of a range differ only in these bits.
  Slice slice;
  std::int64_t longest = 0;  // Of a stretch.
  std::size_t most = 0;
};

// How one statement runs a SELECT for each of many slices.
struct SliceLoop {
  [[nodiscard]] SidePlan limited(SidePlan plan) const {
    plan.filter += (plan.filter.empty() ? "" : " AND ") + condition;
    return plan;
  }

  std::string condition;  // For that SELECT: it holds for the rows of the slice whose turn it is.
  // Each row starts with the number of its slice, from 1.
  std::string (*around)(const std::string& select, std::span<const Slice> slices) = nullptr;
  // Each row starts with the two ends of its stretch. The SELECT gives one row, and those come in order.
  std::string (*along_key)(const std::string& select, const KeyWalk& walk) = nullptr;
};

// A table as SQL reaches it.
struct SqlTable {
  virtual ~SqlTable() = default;

  TableInfo info;
  std::shared_ptr<const Dialect> dialect;
  std::string relation;  // For a FROM clause.
  std::string version;   // The expression of a row's version, if it has one.
  std::function<std::string(Endpoint&, const std::stop_token&)> generation;  // Of the extent, now.
  std::shared_ptr<Snapshot> snapshot;                                        // Optional.
  // Optional. Throws Error when the plan would misread the table, as one with decimal commas or a masked column.
  std::function<void(const SidePlan&, Endpoint&, const std::stop_token&)> require_fit;
  // Optional. Cuts a slice into parts, each read by one statement, where its rows may be far more than its share.
  std::function<std::vector<Slice>(Endpoint&, const Slice&, const std::stop_token&)> divide;
  std::function<bool(Endpoint&, const std::stop_token&)> is_unchanged;          // Optional. See TableReader.
  std::function<std::vector<Block>(Endpoint&, const std::stop_token&)> blocks;  // Optional.
  std::optional<SliceLoop> slice_loop;
  // Optional. Whether reading along the index of this stored column costs about as much as a scan.
  std::function<bool(const Column&, Endpoint&, const std::stop_token&)> lies_in_order_of;
  std::string write_mark_query;  // Its one value is the write mark. Empty when there is none.
  std::string (*written_since)(const std::string& mark) = nullptr;  // A condition.
  std::string server;  // Changes when the server may have been replaced, which calls for a new probe.
};

// A SqlTable::generation that is the one value of a query.
[[nodiscard]] decltype(SqlTable::generation) generation_from(std::string sql);

// Where an engine's SQL quotes and comments, beyond '', "", -- and /* */.
struct Lexis {
  bool backslash_escapes = false;  // In every '' text.
  bool postgres = false;           // E'' texts, $tag$ texts and nested comments.
  bool dollar_texts = false;       // $$ texts and // comments.
  bool backticks = false;          // `` names.
  bool brackets = false;           // [] names.
  bool mysql = false;              // # comments, a space after --, and backslashes in "".
};

// A type of which the guard (guard.h) hashes constants. It must hold a 64-bit integer, a decimal(30,9), 40 characters
// or bytes, or the years 1 to 9999, whichever its kind asks for.
struct ProbeType {
  Column column;         // As describe() gives it. Its name is unique in the list, and needs no quotes.
  std::string constant;  // A format that makes the type of a text constant or NULL, as in "CAST({} AS bigint)".
  // Besides the guard's samples, which are ISO texts, with hex for bytes and 0 or 1 for booleans. It has none for
  // arrays, JSON and intervals.
  std::vector<std::string> own_samples;
};

// All that is particular to one kind of database. Safe to use from several threads. Calls throw Error.
class Engine {
 public:
  virtual ~Engine() = default;

  [[nodiscard]] virtual std::unique_ptr<Transport> connect(const std::stop_token& stop) = 0;
  // Nothing when there is no such table.
  [[nodiscard]] virtual std::shared_ptr<const SqlTable> describe(Endpoint& endpoint, const std::string& table,
                                                                 const std::stop_token& stop) = 0;
  // The result of one SELECT, without reading its rows: `dialect`, `server`, and of `info` the columns (read by their
  // quoted names, as a view's would be), location, is_server, parallelism and clock_offset. The caller sets the rest.
  [[nodiscard]] virtual std::shared_ptr<SqlTable> describe_query(Endpoint& endpoint, const std::string& select,
                                                                 const std::stop_token& stop) = 0;
  [[nodiscard]] virtual Lexis lexis() const { return {}; }
  // Whether one of these names, in lower case, is that of a user's function that may read tables.
  [[nodiscard]] virtual bool has_reading_function(Endpoint& /*endpoint*/, const std::vector<std::string>& /*names*/,
                                                  const std::stop_token& /*stop*/) {
    return false;
  }
  // For a server: a type of every kind that it hashes. A table with a column of any other kind is hashed in driftd.
  [[nodiscard]] virtual std::vector<ProbeType> probe_types() const { return {}; }
};

}  // namespace driftd
