#include "config/section.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "config/text.h"

namespace driftd::config {

Section::Section(Value mapping) : mapping_(std::move(mapping)), members_(mapping_.members()) {}

void Section::inherit(const Section& defaults) {
  for (const Value& member : defaults.members_) {
    if (inherited(member.key())) members_.push_back(member);
  }
}

bool Section::inherited(std::string_view key) const {
  return std::ranges::count(mapping_.node().entries, key, &Entry::key) == 0;
}

std::optional<Value> Section::find(std::string_view key) {
  known_.push_back(key);
  const auto found = std::ranges::find(members_, key, &Value::key);
  if (found == members_.end() || found->is(Node::Kind::null)) return std::nullopt;
  return *found;
}

std::optional<Value> Section::find_unless(std::string_view key, std::string_view other) {
  auto value = find(key);
  if (value && find(other)) value->fail(fmt::format("set either {} or {}, not both", key, other));
  return value;
}

Value Section::require(std::string_view key) {
  if (auto value = find(key)) return *std::move(value);
  for (const Value& member : members_) {
    if (std::ranges::count(known_, member.key()) > 0) continue;
    if (const std::string hint = did_you_mean(member.key(), {&key, 1}); !hint.empty() && !member.is(Node::Kind::null)) {
      mapping_.fail_on_line(member.line(), fmt::format("unknown key {}{}", in_quotes(member.key()), hint));
    }
  }
  mapping_.fail(fmt::format("missing key {}", in_quotes(key)));
}

void Section::refuse_unknown_keys() const {
  for (const Value& member : members_) {
    if (std::ranges::count(known_, member.key()) > 0) continue;
    std::string hint = did_you_mean(member.key(), known_);
    if (hint.empty() && !member.is(Node::Kind::null))
      hint = fmt::format("; the keys here are: {}", fmt::join(std::set(known_.begin(), known_.end()), ", "));
    // Inside braces, `password:x` and the rest of `password: x,y` both parse as keys without a value.
    const std::string name = member.is(Node::Kind::null)
                                 ? "without a value (put a space after a colon, and quote text that holds a comma)"
                                 : in_quotes(member.key());
    mapping_.fail_on_line(member.line(), fmt::format("unknown key {}{}", name, hint));
  }
}

}  // namespace driftd::config
