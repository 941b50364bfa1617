#pragma once

#include <functional>
#include <memory>

#include "connectors/sql/endpoint.h"
#include "core/inspect/aggregates.h"

namespace driftd {

using QueryRunner = std::function<void(const Query&, const std::stop_token&, const ValueSink&)>;

// `run` sends the queries that read the table. The endpoint and the table must outlive the result.
[[nodiscard]] std::unique_ptr<Aggregates> make_aggregates(Endpoint& endpoint, const SqlTable& table, QueryRunner run);

}  // namespace driftd
