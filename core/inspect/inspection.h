#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What aggregate queries say of a table: statistics, and the outcomes of rules.
namespace driftd {

struct ColumnStatistics {
  std::uint64_t rows = 0;
  std::uint64_t nulls = 0;
  std::optional<std::uint64_t> distinct;
  // These give values away, so a comparison has them only with `show_values`.
  std::optional<std::string> min;
  std::optional<std::string> max;
  std::optional<double> mean;

  bool operator==(const ColumnStatistics&) const = default;
};

struct StatisticsDiff {
  std::string column;
  ColumnStatistics source;
  ColumnStatistics target;
  std::optional<double> divergence;  // Kullback-Leibler, of the target's distribution from the source's.
  bool shifted = false;              // It is over the threshold.

  bool operator==(const StatisticsDiff&) const = default;
};

// One entry of `checks`.
struct CheckRule {
  enum class Kind : std::uint8_t { row_count, not_null, unique, value_bounds, column_exists, count_where };
  enum class On : std::uint8_t { target, source, both };

  std::string name;
  Kind kind = Kind::row_count;
  On on = On::target;
  std::vector<std::string> columns;
  std::string where;
  std::optional<std::string> min;
  std::optional<std::string> max;

  bool operator==(const CheckRule&) const = default;
};

struct RuleOutcome {
  std::string name;
  std::string side;  // "source" or "target". Empty under `validate`.
  bool passed = false;
  std::uint64_t rows = 0;  // Those counted, or those that break the rule.
  std::string detail;      // A short phrase for a person, without a row's values.

  bool operator==(const RuleOutcome&) const = default;
};

}  // namespace driftd
