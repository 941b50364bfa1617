#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/inspect/inspection.h"
#include "core/spec.h"

// What makes a list of rules sound, wherever it was written.
namespace driftd {

// In the order of CheckRule::Kind.
inline constexpr std::array<std::string_view, 6> kRuleKindNames{"row_count",    "not_null",      "unique",
                                                                "value_bounds", "column_exists", "count_where"};

// Why no table could be held to the rule. Empty when one can.
[[nodiscard]] std::string fault_of(const CheckRule& rule);

// Gives each rule that lacks a name one that no other has. It holds neither SQL nor bounds.
void name_rules(std::span<CheckRule> rules);

[[nodiscard]] bool applies(const CheckRule& rule, std::size_t side);
// The comparison's rules for that side, with the columns as it names them.
[[nodiscard]] std::vector<CheckRule> rules_of_side(const ComparisonSpec& spec, std::size_t side);

}  // namespace driftd
