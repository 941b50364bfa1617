#pragma once

#include <filesystem>
#include <memory>

#include "connectors/sql/transport.h"
#include "core/spec.h"

namespace driftd::sqlite {

// It opens the file anew for each query, so it follows a file that is replaced.
[[nodiscard]] std::unique_ptr<Transport> make_transport(std::filesystem::path path, const Timeouts& timeouts);

// See write_embedded.
void write(const std::string& path, const std::string& sql);

}  // namespace driftd::sqlite
