#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/mysql/engine.h"
#include "connectors/sql/endpoint.h"

// What a server tells of its replication.
namespace driftd::mysql {

// Those that are not empty.
[[nodiscard]] std::vector<std::string> pieces_of(std::string_view text, const char* separators);

// One row of a SHOW statement.
class Status {
 public:
  Status(const std::vector<std::string>& names, std::span<const Value> values);

  // Empty when the server has no such column. MariaDB's Master_ is written Source_.
  [[nodiscard]] std::string operator[](const std::string& name) const;

 private:
  std::map<std::string, std::string> values_;
};

// Nothing when the user may not see it.
using Statuses = std::optional<std::vector<Status>>;

// A row for each source that the server replicates from.
[[nodiscard]] Statuses channels_of(Endpoint& endpoint, bool mariadb, const std::stop_token& stop);
// One row, if the server writes a binary log.
[[nodiscard]] Statuses binary_log_of(Endpoint& endpoint, bool mariadb, const std::stop_token& stop);

// Whether the changes of a table pass the filters of a binary log, and those of a channel on to `target`. The tables
// behind a view are unknown, so it passes only where nothing is filtered.
[[nodiscard]] bool is_logged(const Status& log, const Table& source);
[[nodiscard]] bool is_applied(const Status& channel, const Table& source, const Table& target);

}  // namespace driftd::mysql
