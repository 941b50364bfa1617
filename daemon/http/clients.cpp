#include "daemon/http/clients.h"

#include <algorithm>
#include <system_error>

namespace driftd::http {
namespace {

constexpr std::size_t kMaxClients = 64;
// A burst of prompt clients waits for room and evicts nobody.
constexpr auto kSlow = std::chrono::milliseconds(250);

}  // namespace

Clients::~Clients() {
  {
    const std::scoped_lock lock(mutex_);
    for (const Client& client : clients_) {
      if (client.connection) client.connection->abort();
    }
  }
  clients_.clear();
}

void Clients::admit(std::unique_ptr<Connection> connection, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (true) {
    clients_.remove_if([](const Client& client) { return !client.connection; });
    if (stop.stop_requested()) return;
    if (clients_.size() < kMaxClients) break;
    evict_slowest();
    served_.wait_for(lock, kSlow / 5);
  }

  Client& client = clients_.emplace_back(std::move(connection));
  try {
    client.thread = std::jthread([this, &client] {
      serve_(*client.connection);
      const std::scoped_lock done(mutex_);
      client.connection.reset();
      served_.notify_one();
    });
  } catch (const std::system_error&) {
    clients_.pop_back();  // Out of threads: only this client is turned away.
  }
}

void Clients::evict_slowest() {
  const auto stalled_for = [](const Client& client) { return client.connection->stalled_for(); };
  const Client& slowest = *std::ranges::max_element(clients_, {}, stalled_for);
  if (stalled_for(slowest) >= kSlow) slowest.connection->abort();
}

}  // namespace driftd::http
