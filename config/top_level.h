#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/section.h"

namespace driftd::config {

// The top-level keys of a file, or of all the YAML files in a folder and below it, taken together.
// Calls throw Error of kind `config`. Key names must outlive it.
class TopLevel {
 public:
  explicit TopLevel(const std::filesystem::path& path);

  // Of a key that only one file may have.
  [[nodiscard]] std::optional<Value> find(std::string_view key);
  // Of a key that any file may have, and one must.
  [[nodiscard]] std::vector<Value> require_all(std::string_view key);
  // The members of `connections`, still unread, so that a fault in one does not concern the others.
  [[nodiscard]] std::vector<Value> connections();

  void refuse_unknown_keys();

 private:
  [[nodiscard]] std::vector<Value> find_all(std::string_view key);

  std::filesystem::path path_;
  std::vector<Value> roots_;
  std::vector<Section> sections_;
};

// As in "on line 3", or "in FILE:3" where `first` is in another file than `second`.
[[nodiscard]] std::string place_of(const Value& first, const Value& second);

}  // namespace driftd::config
