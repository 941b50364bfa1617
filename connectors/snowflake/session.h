#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "connectors/http/client.h"
#include "connectors/snowflake/credentials.h"
#include "connectors/sql/transport.h"
#include "core/spec.h"

namespace driftd::snowflake {

// Snowflake's clock less ours, as of the latest statement.
using ClockOffset = std::atomic<Duration>;

// Runs statements over the SQL API v2. Snowflake keeps no state between them.
class Session final : public Transport {
 public:
  explicit Session(ConnectionSpec spec, std::shared_ptr<ClockOffset> offset = std::make_shared<ClockOffset>());

  // Snowflake has no read-only transaction, so this refuses all but one SELECT, SHOW, DESCRIBE or EXPLAIN.
  void run(const Query& query, const std::stop_token& stop, const ValueSink& sink) override;
  // Runs any one statement. It is cancelled on a stop, at its timeout, and when it cannot be followed to its end.
  void execute(const Query& query, const std::stop_token& stop, const ValueSink& sink);

 private:
  [[nodiscard]] HttpResponse send(HttpRequest request, const std::stop_token& stop);
  [[nodiscard]] HttpResponse submit(const std::string& sql, const std::stop_token& stop);
  [[nodiscard]] HttpResponse await(const std::string& target, const std::stop_token& stop);
  void cancel(const std::string& target);

  ConnectionSpec spec_;
  std::shared_ptr<ClockOffset> offset_;
  Credentials credentials_{spec_};
  HttpClient client_;
};

}  // namespace driftd::snowflake
