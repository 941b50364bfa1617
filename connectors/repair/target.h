#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/repair/spelling.h"
#include "connectors/sql/sql_reader.h"

namespace driftd::repair {

// Throws the Error of a repair that could not be right.
[[noreturn]] void refuse(const std::string& cause);

struct ColumnFacts {
  bool nullable = true;
  bool has_default = false;
  bool generated = false;
  bool identity = false;  // Only an INSERT can set it.
  bool stamped = false;   // An UPDATE that does not name it sets it to the time.
  std::string detail;     // For Spelling::as_stored.
};

// The table that a script writes to.
struct Target {
  // Refuses a table that no script can mend.
  Target(const std::shared_ptr<Endpoint>& connection, const std::string& name, const std::stop_token& stop);

  [[nodiscard]] const ColumnFacts& facts(const Column& column) const { return columns.at(column.name); }
  [[nodiscard]] std::string name_of(const Column& column) const { return table->dialect->identifier(column.name); }
  [[nodiscard]] std::string as_stored(const Column& column, const std::string& constant) const {
    return spelling->as_stored(column, facts(column).detail, constant);
  }

  std::shared_ptr<Endpoint> endpoint;
  std::shared_ptr<const SqlTable> table;
  std::unique_ptr<Spelling> spelling;
  std::map<std::string, ColumnFacts> columns;
  std::map<std::string, std::vector<std::string>> unique;  // The columns of each index. An expression has no name.
  std::optional<std::string> cascades_to;
};

}  // namespace driftd::repair
