#pragma once

#include <string>
#include <vector>

#include "connectors/sql/dialect.h"
#include "core/table_reader.h"

namespace driftd {

// The conditions of a read that need no hash. Each holds for at least the rows of the scope. Those on ranges, and on
// a watermark that is not text, are exact for a server.
struct Conditions {
  Conditions(const Dialect& dialect, const Read& read);

  // A WHERE clause with a space in front, or nothing.
  [[nodiscard]] std::string clause() const;

  std::vector<std::string> terms;
  bool seeks = false;  // See Query::seeks.
};

// For a comparison with a column of timestamps.
[[nodiscard]] std::string timestamp_constant(const Dialect& dialect, const Column& column, Moment moment);

// The bucket of an integer column, for buckets by range.
[[nodiscard]] std::string range_bucket(const HashDialect& hashes, const Column& column, const Buckets& buckets);

// Whether an index finds any key of the plan by its constants.
[[nodiscard]] bool seeks_keys(const Dialect& dialect, const SidePlan& plan);

}  // namespace driftd
