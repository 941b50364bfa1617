#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "connectors/files/listing.h"
#include "core/table_reader.h"

namespace driftd::files {

// A digest of each Parquet file's schema, by its path.
[[nodiscard]] std::map<std::string, std::uint64_t> schemas_of(const Access& access, const Files& files);

// The row groups of local Parquet files that hold so many rows each.
[[nodiscard]] std::vector<Block> row_groups_of(const Access& access, const Files& files,
                                               const std::vector<std::int64_t>& file_rows);

}  // namespace driftd::files
