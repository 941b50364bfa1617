#include "daemon/http/access.h"

#include <arpa/inet.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>

#include "config/text.h"
#include "core/error.h"
#include "core/secret_file.h"

namespace driftd::http {
namespace {

bool is_loopback(const std::string& address) {
  if (in_addr ipv4{}; inet_pton(AF_INET, address.c_str(), &ipv4) == 1) return ntohl(ipv4.s_addr) >> 24U == 127;
  in6_addr ipv6{};
  return inet_pton(AF_INET6, address.c_str(), &ipv6) == 1 && IN6_IS_ADDR_LOOPBACK(&ipv6);
}

std::string host_without_port(std::string_view host) {
  return config::lower_case(host.starts_with('[') ? config::cut(host.substr(1), ']').first
                                                  : config::cut(host, ':').first);
}

// Browsers say where a request comes from, and pages cannot change these headers. Other clients send neither.
bool is_from_another_site(const Request& request) {
  if (const std::string_view origin = request.header("origin"); !origin.empty()) {
    const std::string host(request.header("host"));
    if (origin != "http://" + host && origin != "https://" + host) return true;
  }
  const std::string_view site = request.header("sec-fetch-site");
  const bool follows_a_link = request.is_read() && request.header("sec-fetch-mode") == "navigate";
  return !site.empty() && site != "same-origin" && site != "none" && !follows_a_link;
}

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

std::string decode_base64(std::string_view text) {
  std::string decoded(text.size(), '\0');
  const int size =
      EVP_DecodeBlock(reinterpret_cast<unsigned char*>(decoded.data()), bytes_of(text), static_cast<int>(text.size()));
  if (size < 0) return {};
  decoded.erase(decoded.find_last_not_of('\0') + 1);
  return decoded;
}

// A bearer token or, since a browser can ask for nothing else, the password of any user.
std::string offered_token(const Request& request) {
  const auto [scheme, rest] = config::cut(request.header("authorization"), ' ');
  const std::string_view credentials = config::trimmed(rest.value_or(""));
  if (config::lower_case(scheme) == "bearer") return std::string(credentials);
  if (config::lower_case(scheme) != "basic") return {};
  return std::string(config::cut(decode_base64(credentials), ':').second.value_or(""));
}

// Compares digests, so the time tells nothing of the token's length either.
bool same_secret(std::string_view left, std::string_view right) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> left_digest{};
  std::array<unsigned char, SHA256_DIGEST_LENGTH> right_digest{};
  return SHA256(bytes_of(left), left.size(), left_digest.data()) != nullptr &&
         SHA256(bytes_of(right), right.size(), right_digest.data()) != nullptr &&
         CRYPTO_memcmp(left_digest.data(), right_digest.data(), SHA256_DIGEST_LENGTH) == 0;
}

}  // namespace

Access::Access(const ServerConfig& config, std::string_view address)
    : host_(config::lower_case(config.host)), on_loopback_(is_loopback(std::string(address))) {
  set_token(config);
}

void Access::set_token(const ServerConfig& config) {
  if (!config.token_file.empty()) static_cast<void>(read_secret_file(config.token_file));
  const std::scoped_lock lock(mutex_);
  token_ = config.token;
  token_file_ = config.token_file;
}

std::optional<Response> Access::refusal(const Request& request) const {
  if (is_from_another_site(request)) return error_response(403, "requests from another site are refused");

  std::string token;
  try {
    token = current_token();
  } catch (const Error&) {
    return error_response(503, "`server.token_file` is empty or cannot be read");
  }
  if (token.empty()) return refusal_without_token(request);
  if (same_secret(offered_token(request), token)) return std::nullopt;

  Response response = error_response(401, "send `server.token` as a bearer token, or as the password of any user");
  response.headers = {{"WWW-Authenticate", "Bearer realm=\"driftd\""}, {"WWW-Authenticate", "Basic realm=\"driftd\""}};
  return response;
}

std::string Access::current_token() const {
  std::unique_lock lock(mutex_);
  if (token_file_.empty()) return token_;
  const std::string file = token_file_;
  lock.unlock();
  return read_secret_file(file);
}

std::optional<Response> Access::refusal_without_token(const Request& request) const {
  if (!on_loopback_)
    return error_response(403, "set `server.token` to use this route on an address other than loopback");
  // A site can point its own name at 127.0.0.1, but the browser then sends that name.
  const std::string host = host_without_port(request.header("host"));
  if (host.empty() || host == "localhost" || host == host_ || is_loopback(host)) return std::nullopt;
  return error_response(403, "use localhost or a loopback address, or set `server.token`");
}

}  // namespace driftd::http
