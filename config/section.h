#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "config/value.h"

namespace driftd::config {

// A mapping with fixed keys. A key is known once it has been asked for, so each is named in one place only.
// Key names must outlive the section.
class Section {
 public:
  explicit Section(Value mapping);

  // Adds the keys of `defaults` that this section does not write.
  void inherit(const Section& defaults);

  // Nothing when the key is absent or null.
  [[nodiscard]] std::optional<Value> find(std::string_view key);
  // As `find`, and the other key must not be set with it.
  [[nodiscard]] std::optional<Value> find_unless(std::string_view key, std::string_view other);
  // Throws when the key is absent, blaming a misspelling of it if there is one.
  [[nodiscard]] Value require(std::string_view key);
  // Accepts a key that has no effect.
  void ignore(std::string_view key) { known_.push_back(key); }

  [[nodiscard]] bool inherited(std::string_view key) const;

  // Throws on a key that was never asked for.
  void refuse_unknown_keys() const;

 private:
  Value mapping_;
  std::vector<Value> members_;
  std::vector<std::string_view> known_;
};

}  // namespace driftd::config
