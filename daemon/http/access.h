#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "config/config.h"
#include "daemon/http/message.h"

namespace driftd::http {

// Decides who may use the private routes. Safe to use from any thread.
class Access {
 public:
  // `address` is the numeric one that the server listens on. Throws Error when `token_file` is unusable.
  Access(const ServerConfig& config, std::string_view address);

  // Throws likewise, and then changes nothing.
  void set_token(const ServerConfig& config);

  // The answer for a request that may not pass.
  [[nodiscard]] std::optional<Response> refusal(const Request& request) const;

 private:
  // Empty when none is configured. Throws Error.
  [[nodiscard]] std::string current_token() const;
  [[nodiscard]] std::optional<Response> refusal_without_token(const Request& request) const;

  std::string host_;
  bool on_loopback_;
  mutable std::mutex mutex_;
  std::string token_;
  std::string token_file_;
};

}  // namespace driftd::http
