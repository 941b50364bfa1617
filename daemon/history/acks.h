#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "config/config.h"
#include "connectors/history/open.h"
#include "core/gates.h"

namespace driftd {

// The configured history, or else the default one of `serve`. Throws Error.
[[nodiscard]] std::unique_ptr<HistoryStore> open_history(const Config& config, HistoryAccess access);

// By comparison, expired ones too. None when there is no history yet. Throws Error.
[[nodiscard]] std::map<std::string, std::vector<Ack>> load_acks(const Config& config);

}  // namespace driftd
