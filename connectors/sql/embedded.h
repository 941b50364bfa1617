#pragma once

#include <filesystem>
#include <string>

#include "core/spec.h"

// What the engines that read a local file share.
namespace driftd {

// The absolute path, which no driver can take for a URI. Throws Error when none is configured.
[[nodiscard]] std::filesystem::path database_path(const ConnectionSpec& spec);

// The same for one file under any of its names. Throws Error when it cannot be read.
[[nodiscard]] std::string file_identity(const std::filesystem::path& path);

// Changes when the file is written or replaced.
[[nodiscard]] std::string file_version(const std::filesystem::path& path);

}  // namespace driftd
