#include "daemon/service/systemd.h"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstddef>
#include <cstdlib>
#include <string>
#include <system_error>

#include "daemon/service/log.h"

namespace driftd {
namespace {

std::string_view environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

// Returns errno, or 0.
int send_datagram(std::string_view path, std::string_view message) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) return ENAMETOOLONG;
  path.copy(address.sun_path, path.size());
  if (path.starts_with('@')) address.sun_path[0] = '\0';  // The abstract namespace.
  const auto length = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size());

  const int channel = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (channel < 0) return errno;
  const auto* const destination = reinterpret_cast<const sockaddr*>(&address);
  const int error = sendto(channel, message.data(), message.size(), MSG_NOSIGNAL, destination, length) < 0 ? errno : 0;
  close(channel);
  return error;
}

}  // namespace

void notify_systemd(std::string_view message) {
  const std::string_view path = environment("NOTIFY_SOCKET");
  if (path.empty()) return;
  if (const int error = send_datagram(path, message); error != 0) {
    write_log(LogLevel::warn, "cannot notify systemd: " + std::generic_category().message(error));
  }
}

void notify_systemd_of_reload() {
  const auto now = std::chrono::floor<std::chrono::microseconds>(std::chrono::steady_clock::now().time_since_epoch());
  notify_systemd(fmt::format("RELOADING=1\nMONOTONIC_USEC={}", now.count()));
}

std::optional<Duration> watchdog_timeout() {
  const std::string_view watched = environment("WATCHDOG_PID");
  if (!watched.empty() && watched != std::to_string(getpid())) return std::nullopt;
  const std::string_view text = environment("WATCHDOG_USEC");
  Duration::rep microseconds = 0;
  std::from_chars(text.data(), text.data() + text.size(), microseconds);
  return microseconds > 0 ? std::optional(Duration(microseconds)) : std::nullopt;
}

}  // namespace driftd
