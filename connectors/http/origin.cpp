#include "connectors/http/origin.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include "core/error.h"
#include "core/values/number.h"
#include "core/values/text.h"

namespace driftd {
namespace {

bool is_host(std::string_view host) {
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  const char* allowed = bracketed ? "0123456789abcdef:." : "0123456789abcdefghijklmnopqrstuvwxyz._-";
  return !host.empty() && host.find_first_not_of(allowed) == std::string_view::npos;
}

}  // namespace

HttpOrigin::HttpOrigin(std::string_view url) : encrypted(consume(url, "https://")) {
  const bool has_scheme = encrypted || consume(url, "http://");
  if (url.ends_with('/')) url.remove_suffix(1);
  const std::size_t colon = url.ends_with(']') ? std::string_view::npos : url.rfind(':');
  std::int64_t number = encrypted ? 443 : 80;
  if (colon != std::string_view::npos) number = parse_integer(url.substr(colon + 1)).value_or(0);
  for (const char letter : url.substr(0, colon)) host += ascii_lower(letter);
  if (!has_scheme || !is_host(host) || number < 1 || number > 65535) {
    throw Error(ErrorKind::config,
                "the server's URL must be like https://host or http://host:8080, without a user or a path");
  }
  port = static_cast<int>(number);
}

std::string HttpOrigin::text() const { return fmt::format("{}://{}:{}", encrypted ? "https" : "http", host, port); }

bool HttpOrigin::is_loopback() const {
  in_addr address{};
  const bool numeric = inet_pton(AF_INET, host.c_str(), &address) == 1;
  return numeric ? host.starts_with("127.") : host == "localhost" || host == "[::1]";
}

std::string_view target_of(std::string_view url) {
  const std::size_t scheme_end = url.find("://");
  if (scheme_end == std::string_view::npos) return {};
  return url.substr(std::min(url.find('/', scheme_end + 3), url.size()));
}

}  // namespace driftd
