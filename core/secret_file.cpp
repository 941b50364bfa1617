#include "core/secret_file.h"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "core/error.h"

namespace driftd {

std::string read_secret_file(const std::string& path) {
  constexpr std::streamsize kLimit = 64 * 1024;
  const auto refuse = [&](std::string_view why) {
    return Error(ErrorKind::config, fmt::format("cannot read the secret in {}: {}", path, why));
  };

  std::ifstream file(path, std::ios::binary);
  std::string text(kLimit, '\0');
  file.read(text.data(), kLimit);
  if (file.good()) throw refuse("the file has 64 KiB or more");
  if (!file.eof()) throw refuse(std::generic_category().message(errno));
  text.resize(static_cast<std::size_t>(file.gcount()));
  text.erase(text.find_last_not_of("\r\n") + 1);
  if (text.empty()) throw refuse("the file is empty");
  return text;
}

}  // namespace driftd
