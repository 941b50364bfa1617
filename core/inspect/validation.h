#pragma once

#include <functional>
#include <span>
#include <stop_token>
#include <vector>

#include "core/inspect/aggregates.h"
#include "core/table_reader.h"

namespace driftd {

// Holds the rows that a plan admits to sound, named rules. All counts share one scan; `unique` and `value_bounds`
// take one each. The reader and the plan must outlive it.
class Validation {
 public:
  // Throws Error when a rule names a column that is absent, unless a `column_exists` is there to report that, or when
  // a bound does not suit its column.
  Validation(TableReader& reader, const SidePlan& rows, std::vector<CheckRule> rules);
  Validation(const Validation&) = delete;
  Validation& operator=(const Validation&) = delete;
  ~Validation() = default;

  [[nodiscard]] bool done() const { return next_ == scans_.size(); }
  // Throws Error.
  void scan(const std::stop_token& stop) { scans_.at(next_++)(stop); }
  // In the order of the rules, once it is done.
  [[nodiscard]] const std::vector<RuleOutcome>& outcomes() const { return outcomes_; }

 private:
  [[nodiscard]] Aggregates& engine() const;
  [[nodiscard]] bool reports_absence(const std::string& column) const;
  void prepare(const CheckRule& rule, RuleOutcome& outcome);
  void prepare_count(const CheckRule& rule, RuleOutcome& outcome);
  void prepare_not_null(const std::vector<Column>& columns, RuleOutcome& outcome);
  void prepare_unique(const std::vector<Column>& columns, RuleOutcome& outcome);
  void prepare_bounds(const CheckRule& rule, const Column& column, RuleOutcome& outcome);

  TableReader& reader_;
  const SidePlan& rows_;
  std::vector<CheckRule> rules_;
  std::vector<RuleOutcome> outcomes_;
  std::vector<RowTest> tests_;
  std::vector<std::function<void(std::span<const std::uint64_t>)>> judges_;  // Of the counts of all tests.
  std::vector<std::function<void(const std::stop_token&)>> scans_;
  std::size_t next_ = 0;
};

}  // namespace driftd
