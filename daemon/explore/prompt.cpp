#include "daemon/explore/prompt.h"

#include <fmt/format.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <tuple>

#include "config/text.h"
#include "core/error.h"
#include "daemon/report/output.h"
#include "daemon/report/text.h"

namespace driftd {
namespace {

constexpr std::size_t kLongestLine = 4096;  // A terminal's own limit.

// A terminal hands over one line for each read. Its last character is the one that ended it.
std::string read_line() {
  std::string line(kLongestLine, '\0');
  const auto size = read(STDIN_FILENO, line.data(), line.size());
  if (size <= 0) {
    print_out("\n");
    throw Error(ErrorKind::cancelled, "the input ended; nothing was written");
  }
  line.resize(static_cast<std::size_t>(size));
  return line;
}

// Ctrl-C ends the line rather than the process, which would leave the terminal without its echo.
class Unechoed {
 public:
  Unechoed() {
    tcgetattr(STDIN_FILENO, &usual_);
    termios quiet = usual_;
    quiet.c_lflag &= ~static_cast<tcflag_t>(ECHO | ISIG);
    quiet.c_cc[VEOL] = usual_.c_cc[VINTR];
    tcsetattr(STDIN_FILENO, TCSANOW, &quiet);
  }
  ~Unechoed() { tcsetattr(STDIN_FILENO, TCSANOW, &usual_); }
  Unechoed(const Unechoed&) = delete;
  Unechoed& operator=(const Unechoed&) = delete;

 private:
  termios usual_{};
};

}  // namespace

std::string ask(std::string_view question, std::string_view usual) {
  print_out(printable(usual.empty() ? fmt::format("{}: ", question) : fmt::format("{} [{}]: ", question, usual)));
  const std::string line = read_line();
  const std::string_view answer = config::trimmed(std::string_view(line).substr(0, line.find('\n')));
  return std::string(answer.empty() ? usual : answer);
}

std::string ask_secret(std::string_view question) {
  std::string line;
  {
    const Unechoed quiet;
    print_out(printable(question) + ": ");
    line = read_line();
  }
  print_out("\n");
  if (!line.ends_with('\n')) {
    std::ignore = std::signal(SIGINT, SIG_DFL);  // A parent may have had it ignored.
    std::ignore = std::raise(SIGINT);
  }
  line.pop_back();
  return line;
}

bool confirm(std::string_view question, bool usual) {
  for (;;) {
    const std::string answer = config::lower_case(ask(fmt::format("{} [{}]", question, usual ? "Y/n" : "y/N")));
    if (answer.empty()) return usual;
    if (answer == "y" || answer == "yes" || answer == "n" || answer == "no") return answer.starts_with('y');
  }
}

void say(std::string_view line) { print_out(printable(line) + "\n"); }

}  // namespace driftd
