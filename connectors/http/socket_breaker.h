#pragma once

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <mutex>

namespace driftd {

// Lets a stop break a client's socket at any stage. cpp-httplib's Client::stop() would wait for a connect to end.
class SocketBreaker {
 public:
  SocketBreaker() = default;
  SocketBreaker(const SocketBreaker&) = delete;
  SocketBreaker& operator=(const SocketBreaker&) = delete;
  ~SocketBreaker() { release(); }

  // The client's new socket, which takes the place of its last one.
  void watch(int socket) {
    const std::scoped_lock lock(mutex_);
    release();
    socket_ = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    if (broken_) shutdown(socket, SHUT_RDWR);
  }

  // Also breaks those that are watched later.
  void break_all() {
    const std::scoped_lock lock(mutex_);
    broken_ = true;
    if (socket_ >= 0) shutdown(socket_, SHUT_RDWR);
  }

 private:
  void release() const {
    if (socket_ >= 0) close(socket_);
  }

  std::mutex mutex_;
  int socket_ = -1;
  bool broken_ = false;
};

}  // namespace driftd
