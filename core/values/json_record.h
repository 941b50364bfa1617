#pragma once

#include <string>
#include <string_view>

namespace driftd {

// Walks the members of a JSON object without parsing their values, so numbers keep their spelling. The text should
// have been checked: it may have NaN and trailing commas, and any other fault gives meaningless members or throws.
class JsonRecord {
 public:
  explicit JsonRecord(std::string_view object) : rest_(object) {}

  // Moves to the next member, if there is one. The views below last until then.
  [[nodiscard]] bool next();

  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] bool is_null() const { return value_ == "null"; }
  // Without spaces, trailing commas or needless escapes.
  [[nodiscard]] std::string_view document();
  // The same, but a string is given without its quotes and escapes.
  [[nodiscard]] std::string_view text();

 private:
  std::string_view rest_;
  std::string_view name_;
  std::string_view value_;
  std::string unescaped_name_;
  std::string respelt_value_;
};

}  // namespace driftd
