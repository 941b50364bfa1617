#include "daemon/history/acks.h"

#include <utility>

namespace driftd {

std::unique_ptr<HistoryStore> open_history(const Config& config, HistoryAccess access) {
  return history_opener(config.history.value_or(HistoryConfig()).connection, access)({});
}

std::map<std::string, std::vector<Ack>> load_acks(const Config& config) {
  std::map<std::string, std::vector<Ack>> acks;
  try {
    for (Ack& ack : open_history(config, HistoryAccess::read)->acks({})) acks[ack.comparison].push_back(std::move(ack));
  } catch (const NoHistory&) {
    return {};
  }
  return acks;
}

}  // namespace driftd
