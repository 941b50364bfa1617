#include "daemon/report/output.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <string>
#include <system_error>
#include <tuple>

#include "core/error.h"
#include "daemon/report/text.h"

namespace driftd {

void guard_standard_streams() {
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::ignore = std::signal(signal, SIG_IGN);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) == -1) open("/dev/null", O_RDONLY);  // Takes the lowest free number; writes still fail.
  }
}

void print_out(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error(ErrorKind::internal, "cannot write to standard output: " + std::generic_category().message(errno));
  }
}

void print_err(std::string_view text) noexcept { std::ignore = std::fwrite(text.data(), 1, text.size(), stderr); }

void complain(std::string_view message) { print_err("driftd: " + printable(message) + "\n"); }

}  // namespace driftd
