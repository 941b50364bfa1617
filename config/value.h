#pragma once

#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "config/document.h"
#include "core/clock.h"

namespace driftd::config {

// A value at its place in the file. Each reader expands ${VAR}, and throws Error with the place on a wrong type.
// No message shows what a variable holds.
class Value {
 public:
  Value(std::filesystem::path file, Entry entry, std::string path = {})
      : file_(std::move(file)), entry_(std::move(entry)), path_(std::move(path)) {}

  [[nodiscard]] const std::string& key() const { return entry_.key; }
  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  [[nodiscard]] int line() const { return entry_.line; }
  [[nodiscard]] const Node& node() const { return *entry_.node; }
  [[nodiscard]] bool is(Node::Kind kind) const { return node().kind == kind; }
  // `false`, 0 or empty text, each of which leaves an optional feature unset.
  [[nodiscard]] bool is_blank() const;

  [[nodiscard]] std::string text_or_empty() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::vector<std::string> texts() const;  // A list, or one text.
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] int integer(int lowest, int highest) const;
  [[nodiscard]] std::size_t count(int lowest, int highest) const;
  [[nodiscard]] double share() const;  // "10%" or 0.1, in (0, 1].
  [[nodiscard]] Duration duration() const;
  [[nodiscard]] Duration positive_duration() const;
  [[nodiscard]] std::string timezone() const;

  // The position of the text among `names`, in any letter case if only one fits.
  [[nodiscard]] std::size_t one_of(std::span<const std::string_view> names) const;

  template <class T>
  [[nodiscard]] T choice(std::initializer_list<std::pair<std::string_view, T>> options) const {
    std::vector<std::string_view> names;
    for (const auto& option : options) names.push_back(option.first);
    return options.begin()[one_of(names)].second;
  }

  [[nodiscard]] std::vector<Value> items() const;    // Of a list, or the value alone.
  [[nodiscard]] std::vector<Value> members() const;  // Of a mapping.

  [[noreturn]] void fail(std::string_view message) const { fail_on_line(line(), message); }
  [[noreturn]] void fail_on_line(int line, std::string_view message) const;
  // Shows the text as it is written, so it is not for a value that may be a secret.
  [[noreturn]] void fail_expecting(std::string_view expected) const;

 private:
  [[nodiscard]] std::string scalar(std::string_view expected) const;

  std::filesystem::path file_;
  Entry entry_;
  std::string path_;
};

}  // namespace driftd::config
