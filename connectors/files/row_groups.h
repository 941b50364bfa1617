#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "connectors/files/layout.h"
#include "core/table_reader.h"

namespace driftd::files {

// A digest of each Parquet file's schema, by its path.
[[nodiscard]] std::map<std::string, std::uint64_t> schemas_of(const Access& access, const Files& files);

// Of local Parquet files whose layout tells their rows.
[[nodiscard]] std::vector<Block> row_groups_of(const Access& access, const Files& files, const Layout& layout);

}  // namespace driftd::files
