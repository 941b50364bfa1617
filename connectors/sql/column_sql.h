#pragma once

#include <string>

#include "connectors/sql/dialect.h"
#include "core/inspect/aggregates.h"

namespace driftd {

// Spells what statistics need of a column, as core/inspect/order.h defines it, in one engine's SQL.
class ColumnSql {
 public:
  struct Spelling;

  // The dialect must outlive it.
  ColumnSql(Driver driver, const Dialect& dialect);

  // See Aggregates::profiles. The rest is only for such columns.
  [[nodiscard]] bool profiles(const PlannedColumn& planned) const;

  // A double. NULL for a value that has no position.
  [[nodiscard]] std::string position(const PlannedColumn& planned) const;
  // An integer, for a double.
  [[nodiscard]] std::string bin(const std::string& position, const Binning& binning) const;
  // Text, or its bytes, that is the same for equal values only. On the scale of labels it is their canonical text.
  [[nodiscard]] std::string label(const PlannedColumn& planned) const;

  [[nodiscard]] std::string as_double(const std::string& number) const;
  [[nodiscard]] std::string as_integer(const std::string& number) const;
  [[nodiscard]] std::string constant(double number) const;

 private:
  [[nodiscard]] std::string duckdb_label(const PlannedColumn& planned) const;

  const Spelling* spelling_;  // Null for SQLite, any of whose columns may hold any value.
  const Dialect& dialect_;
};

}  // namespace driftd
