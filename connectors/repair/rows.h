#pragma once

#include <forward_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/context.h"

// Rows with their exact values, which a check does not keep.
namespace driftd::repair {

// Owns the texts that values borrow.
class Texts {
 public:
  [[nodiscard]] std::string_view keep(std::string_view text) { return kept_.emplace_front(text); }
  [[nodiscard]] Value copy_of(const Value& value);

 private:
  std::forward_list<std::string> kept_;
};

using Values = std::vector<Value>;  // In the order of a SidePlan's columns.
using RowsByKey = std::map<Key, std::vector<Values>>;

// The rows that have one of the keys, each of which gets an entry.
[[nodiscard]] RowsByKey read_by_key(const Context& context, std::size_t side, const SidePlan& plan,
                                    const std::vector<Key>& keys, Texts& texts);

// The canonical text of each of the plan's columns. Nothing for NULL.
[[nodiscard]] std::vector<std::optional<std::string>> canonical_texts(const SidePlan& plan, const Values& row);

// The positions of the columns in which two rows are unequal, those of the key included.
[[nodiscard]] std::vector<std::size_t> unequal_columns(const Plan& plan, const Values& source, const Values& target);

// For a message.
[[nodiscard]] std::string key_text(std::string_view key);

}  // namespace driftd::repair
