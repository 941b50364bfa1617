#pragma once

#include <chrono>
#include <string>

#include "connectors/http/client.h"
#include "core/spec.h"

namespace driftd::snowflake {

// Signs requests in, with a JWT made from a private key or with an access token. Use from one thread at a time.
class Credentials {
 public:
  explicit Credentials(const ConnectionSpec& spec) : spec_(spec) {}

  // Throws Error of kind `config` for an unusable key or file, and for a password, which is never sent.
  void sign(HttpRequest& request);
  // Has the next request read the files again and make a new JWT.
  void forget() { token_.clear(); }
  // What to check when Snowflake refuses them.
  [[nodiscard]] std::string advice() const;

 private:
  [[nodiscard]] bool uses_key_pair() const;
  [[nodiscard]] std::string access_token() const;

  const ConnectionSpec& spec_;
  std::string token_;
  std::chrono::system_clock::time_point stale_at_;
};

}  // namespace driftd::snowflake
