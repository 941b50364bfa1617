#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/confirm/ledger.h"

namespace driftd {

// Throws Error when a gate names a column that it could never apply to.
void require_gated_columns(const ComparisonSpec& spec, const TableInfo& source, const Plan& plan);

// Whether a row differs in some columns, and only in `allowed` ones.
[[nodiscard]] bool is_confined_to(const ColumnSet& changed, const ColumnSet& allowed);

// Decides which of a ledger's confirmed drift is tolerated.
class Gatekeeper {
 public:
  Gatekeeper(const Gates& gates, const Ledger& ledger, const std::vector<Ack>& acks, Instant now);

  [[nodiscard]] bool is_acknowledged(const Suspect& suspect) const;
  // Whether each column in which it differs has a gate.
  [[nodiscard]] bool has_column_gates(const Suspect& suspect) const;
  // The columns that may differ in that many rows. By default, the expected changes.
  [[nodiscard]] ColumnSet columns_passing(std::uint64_t rows = std::numeric_limits<std::uint64_t>::max()) const;

  // Sets what is tolerated, in a result that the ledger has described.
  void judge(CheckResult& result) const;

 private:
  struct Limit {
    std::uint64_t rows = 0;
    std::string words;
  };

  [[nodiscard]] Limit limit_of(const Threshold& threshold) const;
  // Returns the columns that are over their thresholds.
  std::set<ColumnIndex> judge_columns(const RowsByColumns& changed, std::uint64_t unexplained,
                                      std::vector<std::string>& notes) const;

  const Ledger& ledger_;
  Threshold table_;
  std::map<ColumnIndex, Threshold> thresholds_;
  std::set<ColumnIndex> expected_;
  std::set<std::string> prints_;  // Of the acks in force.
};

}  // namespace driftd
