#pragma once

#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "config/location.h"
#include "connectors/sql/sql_reader.h"
#include "daemon/report/table.h"

// What show, query and validate share.
namespace driftd {

using EndpointWork = std::function<void(const std::shared_ptr<Endpoint>&, const std::stop_token&)>;

// SIGINT and SIGTERM stop the work, and so its query. After a Conflict it starts again if `may_repeat` agrees.
// Rethrows what ended it.
void work_on(
    const Location& location, const EndpointWork& work, const std::function<bool()>& may_repeat = [] { return true; });

// A table that is compared with nothing. Throws Error.
struct LoneTable {
  LoneTable(const std::shared_ptr<Endpoint>& endpoint, const std::string& name, const std::string& where,
            const std::stop_token& stop);

  std::shared_ptr<const SqlTable> table;
  SqlReader reader;
  SidePlan plan;  // All columns, in their order.
};

// Reads these columns of a relation, as its engine delivers them. A clause may follow.
[[nodiscard]] Query select_from(const Dialect& dialect, std::span<const Column> columns, const std::string& relation);

[[nodiscard]] std::vector<TableColumn> headings_of(std::span<const Column> columns);
[[nodiscard]] TableRow row_of(std::span<const Column> columns, std::span<const Value> values);

}  // namespace driftd
