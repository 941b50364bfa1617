#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "connectors/factory.h"

// SQL that mends a copy. Nothing here applies it.
namespace driftd {

// The part of a script that is one comparison's.
struct Repair {
  std::string comparison;
  std::string connection;
  std::string opening;  // Of any script for that connection.
  std::string closing;
  std::string removals;  // Statements.
  std::string writes;
  std::vector<std::string> notes;  // What it does and what it leaves, each on one line.
  bool complete = true;            // It leaves no drift but what was acknowledged or is expected.

  [[nodiscard]] bool empty() const { return removals.empty() && writes.empty(); }
};

// For the drift that a finished sweep has confirmed, from new reads of both sides. Throws Error, naming the cause,
// where a script could be wrong.
[[nodiscard]] Repair write_repair(const ComparisonSpec& spec, const CheckResult& result, const Ledger& ledger,
                                  const std::shared_ptr<Endpoint>& source, const std::shared_ptr<Endpoint>& target,
                                  const std::stop_token& stop);

// One transaction, of repairs that are not empty and share a connection. Rows are removed in reverse order of the
// tables, so that parents may be listed before their children.
[[nodiscard]] std::string script_of(std::span<const Repair> repairs);

}  // namespace driftd
