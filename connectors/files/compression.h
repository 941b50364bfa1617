#pragma once

#include "connectors/files/listing.h"

namespace driftd::files {

[[nodiscard]] inline bool is_compressed(const File& file) {
  return file.name.ends_with(".gz") || file.name.ends_with(".zst");
}

// Throws Error for a compressed file that is cut off or damaged, and for a JSON array that ends between two records.
// DuckDB would read either as far as it goes.
void require_whole(const Access& access, const File& file, bool json);

}  // namespace driftd::files
