#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace driftd {

// A name such as orders, public.*, or "Odd.name".log_20??, in which letter case is ignored outside double quotes.
class TablePattern {
 public:
  // Throws Error of kind `config`.
  explicit TablePattern(std::string_view text);

  // Each is empty when the pattern has no such part.
  [[nodiscard]] std::string catalog() const { return parts_.size() > 2 ? parts_.front().text : ""; }
  [[nodiscard]] std::string schema() const { return parts_.size() > 1 ? parts_[parts_.size() - 2].text : ""; }
  [[nodiscard]] bool spans_schemas() const { return parts_.size() > 1 && parts_[parts_.size() - 2].is_wild(); }
  [[nodiscard]] bool names_one() const { return !spans_schemas() && !parts_.back().is_wild(); }

  // Without a schema of its own, it matches in any.
  [[nodiscard]] bool matches(std::string_view schema, std::string_view table) const;
  // As one name, in which a dot is a character like any other.
  [[nodiscard]] bool matches_file(std::string_view name) const { return whole_.matches(name); }

 private:
  struct Part {
    std::string text;
    bool quoted = false;

    [[nodiscard]] bool is_wild() const { return !quoted && text.find_first_of("*?") != std::string::npos; }
    [[nodiscard]] bool matches(std::string_view name) const;
  };

  std::vector<Part> parts_;
  Part whole_;
};

// Replaces {schema} and {table}. With `quoting`, a part of the name that then holds a dot or a quote is quoted.
// Throws Error of kind `config` on any other braces.
[[nodiscard]] std::string fill_template(std::string_view text, std::string_view schema, std::string_view table,
                                        bool quoting);

}  // namespace driftd
