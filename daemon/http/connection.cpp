#include "daemon/http/connection.h"

#include <openssl/bio.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace driftd::http {
namespace {

constexpr std::size_t kMaxRequestBytes = 32 * 1024;
constexpr std::size_t kMaxDiscardedBytes = 16 * 1024 * 1024;
constexpr auto kTimeToAsk = std::chrono::seconds(5);
constexpr auto kTimeToListen = std::chrono::seconds(30);
constexpr auto kTimeToClose = std::chrono::seconds(1);

BIO* new_io(int socket, SSL_CTX* tls) {
  BIO_socket_nbio(socket, 1);
  BIO* plain = BIO_new_socket(socket, BIO_NOCLOSE);
  return tls == nullptr ? plain : BIO_push(BIO_new_ssl(tls, 0), plain);
}

}  // namespace

Connection::Connection(int socket, SSL_CTX* tls) : socket_(socket), io_(new_io(socket, tls), BIO_free_all) {}

Connection::~Connection() {
  io_.reset();
  close(socket_);
}

std::ptrdiff_t Connection::read(std::span<char> bytes) {
  if (received_ >= kMaxRequestBytes) return -1;
  std::size_t moved = 0;
  while (BIO_read_ex(io_.get(), bytes.data(), bytes.size(), &moved) != 1) {
    if (!may_retry(kTimeToAsk)) return -1;
  }
  received_ += moved;
  return static_cast<std::ptrdiff_t>(moved);
}

std::ptrdiff_t Connection::write(std::span<const char> bytes) {
  for (auto rest = bytes; !rest.empty();) {
    std::size_t moved = 0;
    if (BIO_write_ex(io_.get(), rest.data(), rest.size(), &moved) != 1 && !may_retry(kTimeToListen)) return -1;
    rest = rest.subspan(moved);
  }
  return std::ssize(bytes);
}

// Closing with unread input would send a reset, which can destroy a refusal before the client has read it.
void Connection::finish() {
  BIO_ssl_shutdown(io_.get());
  shutdown(socket_, SHUT_WR);
  const Steady::duration limit = waited_ + kTimeToClose;
  std::array<char, 16384> unread{};
  for (std::size_t discarded = 0; discarded < kMaxDiscardedBytes && await(POLLIN, limit);) {
    const ssize_t size = recv(socket_, unread.data(), unread.size(), 0);
    if (size <= 0) break;
    discarded += static_cast<std::size_t>(size);
  }
  abort();
}

void Connection::abort() const { shutdown(socket_, SHUT_RDWR); }

Connection::Steady::duration Connection::stalled_for() const {
  const Steady::time_point since = waiting_since_;
  return since == Steady::time_point() ? Steady::duration() : Steady::now() - since;
}

// A client that timed out gets no answer, so a silent one cannot spend the longer limit too.
bool Connection::may_retry(Steady::duration limit) {
  if (!BIO_should_retry(io_.get())) return false;
  if (await(BIO_should_read(io_.get()) ? POLLIN : POLLOUT, limit)) return true;
  abort();
  return false;
}

bool Connection::await(short events, Steady::duration limit) {
  if (waited_ >= limit) return false;
  const Steady::time_point since = Steady::now() - waited_;
  waiting_since_ = since;
  pollfd watched{.fd = socket_, .events = events};
  const int ready =
      poll(&watched, 1, static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(limit - waited_).count()));
  const bool interrupted = ready < 0 && errno == EINTR;
  waiting_since_ = Steady::time_point();
  waited_ = Steady::now() - since;
  return ready > 0 || interrupted;
}

}  // namespace driftd::http
