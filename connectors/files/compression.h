#pragma once

#include "connectors/files/listing.h"

namespace driftd::files {

[[nodiscard]] inline bool is_compressed(const File& file) {
  return file.name.ends_with(".gz") || file.name.ends_with(".zst");
}

// Throws Error for a compressed file that is cut off or damaged. DuckDB would read it as far as it goes.
void require_whole(const Access& access, const File& file);

}  // namespace driftd::files
