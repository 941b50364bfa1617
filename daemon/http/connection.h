#pragma once

#include <openssl/types.h>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <memory>
#include <span>

namespace driftd::http {

// A client's socket, plain or TLS, for one request. Its limits are on the whole request and the whole answer, so a
// client cannot hold it by sending a byte now and then. One thread uses it; `abort` and `stalled_for` are for any.
class Connection {
 public:
  using Steady = std::chrono::steady_clock;

  // Takes the socket. `tls` may be null.
  Connection(int socket, SSL_CTX* tls);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  // Both return how many bytes moved, or -1 on failure, at the end of the input or past a limit.
  [[nodiscard]] std::ptrdiff_t read(std::span<char> bytes);
  [[nodiscard]] std::ptrdiff_t write(std::span<const char> bytes);
  // Ends the answer and lets the client read it.
  void finish();

  // Makes all further use fail at once.
  void abort() const;
  // How long it has waited for the client in all, if it is waiting now. Otherwise zero.
  [[nodiscard]] Steady::duration stalled_for() const;

  [[nodiscard]] int socket() const { return socket_; }

 private:
  [[nodiscard]] bool may_retry(Steady::duration limit);
  [[nodiscard]] bool await(short events, Steady::duration limit);

  int socket_;
  std::unique_ptr<BIO, void (*)(BIO*)> io_;
  std::size_t received_ = 0;
  Steady::duration waited_{};
  // Set back by `waited_`, so that its age is the whole wait. Zero while the server has the move.
  std::atomic<Steady::time_point> waiting_since_{};
};

}  // namespace driftd::http
