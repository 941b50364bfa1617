#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "core/plan/table_info.h"
#include "core/values/value.h"

namespace driftd {

struct Query {
  enum class Purpose : std::uint8_t {
    catalogue,  // Quick, with a small result.
    summary,    // It may scan, but its result is bounded.
    rows,       // Its result may be of any size.
  };

  std::string sql;
  Purpose purpose = Purpose::catalogue;
  std::vector<Kind> kinds;  // Of the first columns, for a transport that receives only text. The rest stay text.
  bool seeks = false;       // An index or a slice bounds it, so the engine should not scan the table.
  bool sliced = false;      // Other slices may be read at the same time, so one thread is enough.
  // Optional. A transport may show it the first columns of a row, and skip the row unless it is wanted.
  std::function<bool(std::span<const Value>)> wanted;
  std::size_t deciding_columns = 0;
  bool in_batches = false;  // The sink takes several rows at once, one after another.
  // Optional. A transport that can describe a result tells it each column's name and type, in the engine's own terms.
  std::function<void(const std::string& name, const std::string& type)> on_column;
};

// The values last for the call.
using ValueSink = std::function<void(std::span<const Value>)>;

// Runs SQL on one connection. Use from one thread at a time.
class Transport {
 public:
  virtual ~Transport() = default;
  // Reads in a transaction of its own that cannot write, within the connection's timeouts. Throws Error on a failure
  // or a stop, even after delivering rows, so a call that returns has delivered them all.
  virtual void run(const Query& query, const std::stop_token& stop, const ValueSink& sink) = 0;
  // Whether it may run another query.
  [[nodiscard]] virtual bool reusable() const { return true; }
};

}  // namespace driftd
