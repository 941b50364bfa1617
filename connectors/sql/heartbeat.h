#pragma once

#include "connectors/sql/sql_reader.h"

namespace driftd {

// A fence on a table that the user's own job writes and the pipeline copies. It is passed when the copy shows a beat
// later than the one that the source showed. Throws Error when the table or its column is unusable.
[[nodiscard]] Fencing bind_heartbeat(const FenceSpec& spec, const PerSide<BoundTable>& sides,
                                     const std::stop_token& stop);

}  // namespace driftd
