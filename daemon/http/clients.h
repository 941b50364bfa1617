#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>

#include "daemon/http/connection.h"

namespace driftd::http {

// Gives each connection a thread, up to a limit. At the limit a newcomer takes the place of the client that has kept
// the server waiting longest, so slow clients cannot shut out a health check. Use from one thread at a time.
class Clients {
 public:
  // `serve` must not throw.
  explicit Clients(std::function<void(Connection&)> serve) : serve_(std::move(serve)) {}
  // Aborts every connection and waits for its thread.
  ~Clients();
  Clients(const Clients&) = delete;
  Clients& operator=(const Clients&) = delete;

  // Waits for room. After a stop, it closes the connection instead.
  void admit(std::unique_ptr<Connection> connection, const std::stop_token& stop);

 private:
  struct Client {
    std::unique_ptr<Connection> connection;  // Null once it is served.
    std::jthread thread;
  };

  void evict_slowest();

  std::function<void(Connection&)> serve_;
  std::mutex mutex_;
  std::condition_variable served_;
  std::list<Client> clients_;
};

}  // namespace driftd::http
