#pragma once

#include "connectors/sql/sql_reader.h"

namespace driftd::postgres {

// The fence of a standby, a subscription or a slot. FenceKind::automatic gives none when it finds none; a kind that
// was asked for and does not apply throws Error.
[[nodiscard]] Fencing bind_fence(const FenceSpec& spec, const PerSide<BoundTable>& sides, const std::stop_token& stop);

}  // namespace driftd::postgres
