#pragma once

#include <memory>
#include <string_view>

#include "connectors/sql/transport.h"
#include "core/spec.h"

namespace driftd::mysql {

// An expression that tells servers apart, even those of two clusters that were set up alike. A UUID() ends in the
// machine's hardware address, and MariaDB skips the comment.
inline constexpr std::string_view kServerIdentity =
    "CONCAT_WS(' ', @@hostname, @@port, @@server_id, @@datadir, @@version, RIGHT(UUID(), 12) /*!80000 , @@server_uuid "
    "*/)";

// Query::on_column is told the types as column_of() takes them.
[[nodiscard]] std::unique_ptr<Transport> open_transport(const ConnectionSpec& spec, const std::stop_token& stop);

}  // namespace driftd::mysql
