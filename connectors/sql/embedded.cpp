#include "connectors/sql/embedded.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/error.h"

namespace driftd {

std::filesystem::path database_path(const ConnectionSpec& spec) {
  const auto path = spec.settings.find("path");
  if (path == spec.settings.end())
    throw Error(ErrorKind::config, fmt::format("connection '{}' has no path", spec.name));
  return std::filesystem::absolute(path->second).lexically_normal();
}

// It opens nothing: closing a descriptor would drop the locks that this process holds on the file.
std::string file_identity(const std::filesystem::path& path) {
  struct stat status{};
  const bool found = stat(path.c_str(), &status) == 0 && access(path.c_str(), R_OK) == 0;
  if (found && !S_ISDIR(status.st_mode)) return fmt::format("{}:{}", status.st_dev, status.st_ino);
  const int code = found ? EISDIR : errno;
  throw Error(code == EACCES ? ErrorKind::permission : ErrorKind::connection,
              fmt::format("cannot open {}: {}", path.string(), std::generic_category().message(code)));
}

std::string file_version(const std::filesystem::path& path) {
  return fmt::format("{}@{}", file_identity(path), std::filesystem::last_write_time(path).time_since_epoch().count());
}

}  // namespace driftd
