#pragma once

#include "connectors/sql/sql_reader.h"

namespace driftd::mysql {

// For `auto`, no fence unless the target is seen to replicate this table straight from the source. Throws Error when
// `gtid` is asked for and cannot apply.
[[nodiscard]] Fencing bind_fence(const FenceSpec& spec, const PerSide<BoundTable>& sides, const std::stop_token& stop);

}  // namespace driftd::mysql
