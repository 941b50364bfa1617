#include "config/location_url.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <vector>

#include "config/text.h"
#include "core/error.h"
#include "core/values/text.h"

namespace driftd::config {
namespace {

using Path = std::vector<std::string>;

[[noreturn]] void refuse(std::string_view message) { throw Error(ErrorKind::config, std::string(message)); }

std::string decoded(std::string_view text) {
  std::string plain;
  for (std::size_t at = text.find('%'); at != std::string_view::npos; at = text.find('%')) {
    plain += text.substr(0, at);
    if (text.size() < at + 3 || !append_unhex(text.substr(at + 1, 2), plain) || plain.back() == '\0')
      refuse("in a URL, write % as %25");
    text.remove_prefix(at + 3);
  }
  return plain.append(text);
}

void set_key(Address& address, const std::string& key, const std::string& value) {
  if (!value.empty() && !address.keys.emplace(key, value).second) refuse(fmt::format("{} is given twice", key));
}

struct Authority {
  explicit Authority(std::string_view text) {
    if (const std::size_t at = text.rfind('@'); at != std::string_view::npos) {
      const auto [name, secret] = cut(text.substr(0, at), ':');
      user = decoded(name);
      password = decoded(secret.value_or(""));
      text.remove_prefix(at + 1);
    }
    written = text;
    for (const std::string_view server : split(text, ",")) add_server(server);
  }

  std::string user;
  std::string password;
  std::string written;  // The hosts and their ports.
  Path hosts;
  Path ports;

 private:
  void add_server(std::string_view server) {
    const bool bracketed = server.starts_with('[');
    const std::size_t colon = server.find(':', bracketed ? server.find(']') : 0);
    const std::string_view host = server.substr(0, colon);
    const std::string_view port = colon == std::string_view::npos ? "" : server.substr(colon + 1);
    if (!port.empty() && !parse_digits(port)) refuse("expected a URL such as SCHEME://USER@HOST:PORT/DATABASE/TABLE");
    hosts.push_back(decoded(bracketed ? host.substr(1, host.size() - 2) : host));
    ports.emplace_back(port);
  }
};

std::string joined(std::span<const std::string> parts, std::string_view separator) {
  return std::ranges::all_of(parts, &std::string::empty) ? "" : fmt::to_string(fmt::join(parts, separator));
}

// The first parts of the path are the values of `keys`, and the rest name the table.
void read_path(const Path& path, std::initializer_list<const char*> keys, Address& address) {
  const std::size_t count = std::min(keys.size(), path.size());
  for (std::size_t index = 0; index < count; ++index) set_key(address, keys.begin()[index], path[index]);
  set_table(address, joined(std::span(path).subspan(count), "."));
}

// As `read_path`, where the path may also end in schema.table, or in database.schema.table.
void read_warehouse_path(Path path, const char* database_key, Address& address) {
  if (!path.empty() && path.size() < 3 && path.back().find('.') != std::string::npos) {
    set_table(address, path.back());
    path.pop_back();
  }
  read_path(path, {database_key, "schema"}, address);
}

void read_host(const Authority& authority, Address& address) {
  set_key(address, "host", joined(authority.hosts, ","));
  set_key(address, "port", joined(authority.ports, ","));
}

// A credential never travels in the clear unless the scheme asks for that.
bool trino_is_plain(std::string_view variant, const Authority& authority, const Address& address) {
  if (variant == "http" || variant == "https") return variant == "http";
  const bool has_credential = std::ranges::any_of(address.keys, [](const auto& entry) {
    return entry.first.starts_with("password") || entry.first.starts_with("token");
  });
  return !has_credential && !authority.ports.front().empty() && !authority.ports.front().ends_with("443");
}

void read_driver_parts(std::string_view variant, const Authority& authority, const Path& path, Address& address) {
  const std::string driver = address.keys.at("driver");
  if (driver == "trino") {
    if (authority.hosts.front().empty()) refuse("the URL has no host");
    const bool plain = trino_is_plain(variant, authority, address);
    set_key(address, "url", fmt::format("{}://{}", plain ? "http" : "https", authority.written));
    read_warehouse_path(path, "catalog", address);
  } else if (driver == "snowflake") {
    const std::string& host = authority.hosts.front();
    set_key(address, "account", host.substr(0, host.rfind(".snowflakecomputing.com")));
    set_key(address, "port", authority.ports.front());
    read_warehouse_path(path, "database", address);
  } else {
    read_host(authority, address);
    read_path(path, {driver == "postgres" ? "dbname" : "database"}, address);
  }
}

}  // namespace

void set_table(Address& address, std::string_view table) {
  if (table.empty()) return;
  if (!address.table.empty()) refuse("the table is named twice");
  address.table = table;
}

std::string_view take_parameters(std::string_view text, Address& address) {
  const auto is_in_name = [](char c) {
    return c == '_' || (ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z') || c == '-';
  };
  for (std::size_t mark = text.find('?'); mark != std::string_view::npos; mark = text.find('?', mark + 1)) {
    const auto [name, rest] = cut(text.substr(mark + 1), '=');
    if (!rest || name.empty() || !std::ranges::all_of(name, is_in_name)) continue;
    for (const std::string_view parameter : split(text.substr(mark + 1), "&")) {
      const auto [key, value] = cut(parameter, '=');
      if (!value) refuse("expected parameters such as ?NAME=VALUE&NAME=VALUE; in a value, write & as %26");
      key == "table" ? set_table(address, decoded(*value)) : set_key(address, std::string(key), decoded(*value));
    }
    return text.substr(0, mark);
  }
  return text;
}

std::optional<Address> read_server_url(std::string_view scheme, std::string_view rest) {
  static const std::map<std::string_view, std::string> drivers{
      {"postgres", "postgres"}, {"postgresql", "postgres"}, {"pg", "postgres"},        {"mysql", "mysql"},
      {"mariadb", "mysql"},     {"trino", "trino"},         {"snowflake", "snowflake"}};
  const auto [name, variant] = cut(scheme, '+');  // As in postgresql+psycopg.
  const auto driver = drivers.find(name);
  if (driver == drivers.end()) return std::nullopt;
  // Otherwise a part of such a password would be taken for the host or the table, and be shown.
  const std::size_t authority_end = std::min(rest.find_first_of("/?#"), rest.size());
  if (rest.find('@', authority_end) != std::string_view::npos)
    refuse("in a password, write / as %2F, ? as %3F and # as %23; after the host, write @ as %40");

  Address address{.keys = {{"driver", driver->second}}};
  const Authority authority(rest.substr(0, authority_end));
  const auto [before_fragment, fragment] = cut(rest.substr(authority_end), '#');
  const auto [path_text, after_colon] = cut(take_parameters(before_fragment, address), ':');
  if (before_fragment.find("password=") != std::string_view::npos && fragment)
    refuse("a parameter that holds a password must not be followed by #: write # as %23, and the table as &table=NAME");
  if (path_text.find('?') != std::string_view::npos) refuse("expected parameters such as ?NAME=VALUE&NAME=VALUE");
  for (const auto& given : {fragment, after_colon}) {
    const std::string_view table = take_parameters(given.value_or(""), address);
    set_table(address, decoded(table.substr(table.starts_with(':') ? 1 : 0)));
  }
  set_key(address, "user", authority.user);
  set_key(address, "password", authority.password);
  Path path;
  for (const std::string_view part : split(path_text, "/")) {
    if (!part.empty()) path.push_back(decoded(part));
  }
  read_driver_parts(variant.value_or(""), authority, path, address);

  address.label = fmt::format("{}://{}", driver->second, authority.written);
  for (const char* key : {"dbname", "database", "catalog", "schema"}) {
    if (address.keys.contains(key)) address.label += "/" + address.keys.at(key);
  }
  return address;
}

}  // namespace driftd::config
