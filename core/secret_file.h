#pragma once

#include <string>

namespace driftd {

// The file's text without its final line break. Throws Error of kind `config` when it is unreadable, empty or huge.
[[nodiscard]] std::string read_secret_file(const std::string& path);

}  // namespace driftd
