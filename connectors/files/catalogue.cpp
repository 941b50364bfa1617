#include "connectors/files/catalogue.h"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "connectors/files/compression.h"

namespace driftd::files {
namespace {

// What lies directly under the path. A folder's name ends with a slash.
std::set<std::string> entries_of(Endpoint& endpoint, const std::stop_token& stop) {
  const ConnectionSpec& spec = endpoint.spec();
  const std::string root = std::filesystem::path(setting(spec, "path")) / "";
  const auto failure = [&](ErrorKind kind, const std::string& why) {
    return Error(kind, fmt::format("connection '{}': cannot list {}: {}", spec.name, root, why));
  };
  std::set<std::string> entries;
  if (root.starts_with("s3://")) {
    for (const auto& row :
         endpoint.fetch(fmt::format("SELECT file FROM glob({})", quoted_with('\'', root + "**")), stop)) {
      const std::size_t slash = row[0].find('/', root.size());
      entries.insert(row[0].substr(0, slash == std::string::npos ? slash : slash + 1).substr(root.size()));
    }
    return entries;
  }
  if (root.find("://") != std::string::npos) throw failure(ErrorKind::config, "a web server has no listing");
  try {
    for (const auto& entry : std::filesystem::directory_iterator(root))
      entries.insert(entry.path().filename().string() + (entry.is_directory() ? "/" : ""));
  } catch (const std::filesystem::filesystem_error& error) {
    throw failure(ErrorKind::connection, error.code().message());
  }
  return entries;
}

}  // namespace

// Each folder and each file under the path is a table, which is named without its extensions.
Catalogue list_tables(Endpoint& endpoint, const TableScope& /*scope*/, const std::stop_token& stop) {
  Catalogue tables;
  for (const std::string& entry : entries_of(endpoint, stop)) {
    if (entry.empty() || entry.starts_with('_') || entry.starts_with('.')) continue;
    const File file{.name = entry};
    const bool is_folder = entry.ends_with('/');
    const std::string path = entry.substr(0, entry.find('/'));
    std::filesystem::path name = path;
    if (!is_folder && is_compressed(file)) name.replace_extension();
    if (!is_folder) name.replace_extension();
    tables.push_back({.name = name, .path = path, .in_default_schema = true});
  }
  return tables;
}

}  // namespace driftd::files
