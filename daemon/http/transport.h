#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "config/config.h"
#include "core/clock.h"
#include "daemon/http/message.h"

// All that the daemon asks of cpp-httplib, which is slow to compile. The process must ignore SIGPIPE.
namespace driftd::http {

// A bound port, which accepts nobody until start().
class Listener {
 public:
  // Called from many threads. The token is stopped when the listener closes.
  using Handler = std::function<Response(const Request&, const std::stop_token&)>;

  // Throws Error.
  explicit Listener(const ServerConfig& config);
  ~Listener();
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  void start(Handler handler);

  [[nodiscard]] int port() const { return port_; }
  // Numeric, as in 127.0.0.1 or ::1.
  [[nodiscard]] const std::string& address() const { return address_; }

 private:
  class Engine;

  std::string address_;
  std::unique_ptr<Engine> engine_;
  int port_;
};

// Returns the answer's status, and follows no redirect. Throws Error, which never holds the URL.
[[nodiscard]] int post_json(std::string_view url, const std::string& json, Duration timeout,
                            const std::stop_token& stop);

// Percent-encodes a path segment or a parameter.
[[nodiscard]] std::string url_encoded(const std::string& text);

}  // namespace driftd::http
