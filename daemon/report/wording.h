#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"

// The phrases that every format shares. None is escaped.
namespace driftd {

// As in "in sync".
[[nodiscard]] std::string spaced(std::string_view name);
// As in "DRIFT" and "IN SYNC (estimate)".
[[nodiscard]] std::string verdict_of(const CheckResult& result);
// As in "3 comparisons: 1 drift, 2 in sync".
[[nodiscard]] std::string tally_of(std::span<const CheckResult> results);
// The findings with their main cause.
[[nodiscard]] std::string gist_of(const CheckResult& result);

// As in 7, "a" and (7, NULL).
[[nodiscard]] std::string key_text(const std::vector<KeyPart>& key);
// NULL and numbers are bare, and the rest is in quotes.
[[nodiscard]] std::string value_text(const std::optional<std::string>& value);
[[nodiscard]] std::string time_text(Instant time);
// Never rounds a share to none or to all.
[[nodiscard]] std::string percent_text(double share);
[[nodiscard]] std::string count_text(std::uint64_t count);
// As in "2 missing, 1 changed".
[[nodiscard]] std::string kinds_text(const DriftCounts& drift);
[[nodiscard]] std::string listed(const std::vector<std::string>& items);

struct Fact {
  std::string_view label;
  std::string value;
  bool quotes_user = false;  // It may hold a name, or a server's message.
};

// What a report says of a result ahead of its tables.
[[nodiscard]] std::vector<Fact> facts_of(const CheckResult& result);

[[nodiscard]] bool is_worse(const CheckResult& left, const CheckResult& right);
[[nodiscard]] std::vector<const CheckResult*> worst_first(std::span<const CheckResult> results);

}  // namespace driftd
