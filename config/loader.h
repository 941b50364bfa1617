#pragma once

#include <filesystem>

#include "config/config.h"

namespace driftd {

// Reads and validates a whole configuration: a file, or a folder of them. Throws Error of kind `config`, with the file
// and line of the fault.
[[nodiscard]] Config load_config(const std::filesystem::path& file);

}  // namespace driftd
