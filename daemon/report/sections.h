#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"
#include "daemon/report/table.h"

// A result's tables for a person, which text, Markdown and HTML all show. Nothing is escaped.
namespace driftd {

// Columns without content are left out.
struct Section {
  std::string_view title;
  Table table;
  std::set<std::size_t> alarming;  // Rows that deserve the eye.

  [[nodiscard]] bool empty() const { return table.rows.empty(); }
};

[[nodiscard]] Section causes_section(const CheckResult& result);
// The largest first.
[[nodiscard]] Section columns_section(const CheckResult& result);
[[nodiscard]] Section schema_section(const CheckResult& result);
[[nodiscard]] Section checks_section(const CheckResult& result);
[[nodiscard]] Section statistics_section(const CheckResult& result);
// Those five, where they are not empty.
[[nodiscard]] std::vector<Section> sections_of(const CheckResult& result);

[[nodiscard]] Section keys_section(const CheckResult& result, std::size_t limit);
// As in "and 7 more; --format json lists 25 keys". Empty when all the drift was `shown`.
[[nodiscard]] std::string unlisted_text(const CheckResult& result, std::size_t shown);

// One changed column of a row or, when the row has none, all of its values.
struct ValuePair {
  std::string column;                 // Empty for the whole row.
  std::optional<std::string> source;  // Nothing when that side has no such row.
  std::optional<std::string> target;
};

[[nodiscard]] std::vector<ValuePair> pairs_of(const RowDiff& row, const std::vector<std::string>& columns);

}  // namespace driftd
