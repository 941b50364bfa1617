#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "core/inspect/inspection.h"

// What makes a list of rules sound, wherever it was written.
namespace driftd {

// In the order of CheckRule::Kind.
inline constexpr std::array<std::string_view, 6> kRuleKindNames{"row_count",    "not_null",      "unique",
                                                                "value_bounds", "column_exists", "count_where"};

// Why no table could be held to the rule. Empty when one can.
[[nodiscard]] std::string fault_of(const CheckRule& rule);

// Gives each rule that lacks a name one that no other has. It holds neither SQL nor bounds.
void name_rules(std::span<CheckRule> rules);

}  // namespace driftd
