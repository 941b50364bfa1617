#pragma once

#include <string>
#include <string_view>

namespace driftd {

// The scheme, host and port of a URL.
struct HttpOrigin {
  // From a URL with no more than a slash after them. Throws Error of kind `config`, which does not show the URL.
  explicit HttpOrigin(std::string_view url);

  // In lower case, and with the port even when it is the default.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool is_loopback() const;
  bool operator==(const HttpOrigin&) const = default;

  bool encrypted = false;
  std::string host;  // An IPv6 address keeps its brackets.
  int port = 0;
};

// The path and query of a whole URL. Empty when it has none.
[[nodiscard]] std::string_view target_of(std::string_view url);

}  // namespace driftd
