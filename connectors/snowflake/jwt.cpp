#include "connectors/snowflake/jwt.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>
#include <vector>

#include "core/error.h"
#include "core/values/text.h"

namespace driftd::snowflake {
namespace {

using Octets = std::vector<unsigned char>;
using PrivateKey = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;

Octets octets_of(std::string_view text) { return {text.begin(), text.end()}; }

std::string base64(const Octets& bytes) {
  Octets text((bytes.size() * 4 / 3) + 5);
  return {text.begin(), text.begin() + EVP_EncodeBlock(text.data(), bytes.data(), static_cast<int>(bytes.size()))};
}

std::string base64url(const Octets& bytes) {
  std::string text = base64(bytes);
  std::erase(text, '=');
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

[[noreturn]] void refuse(const char* message) {
  ERR_clear_error();  // What is left there would fail this thread's next TLS call.
  throw Error(ErrorKind::config, message);
}

PrivateKey read_key(const std::string& pem, std::string& passphrase) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> text(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())),
                                                       BIO_free);
  // Given a passphrase, even an empty one, OpenSSL does not prompt for it.
  PrivateKey key(PEM_read_bio_PrivateKey(text.get(), nullptr, nullptr, passphrase.data()), EVP_PKEY_free);
  if (!key && pem.find("ENCRYPTED") != std::string::npos)
    refuse("the private key is encrypted, and private_key_file_pwd is missing or wrong");
  if (!key || EVP_PKEY_is_a(key.get(), "RSA") != 1) refuse("the private key is not an RSA private key in PEM format");
  return key;
}

std::string fingerprint_of(const EVP_PKEY& key) {
  Octets der(static_cast<std::size_t>(std::max(i2d_PUBKEY(&key, nullptr), 0)));
  unsigned char* end = der.data();
  if (der.empty() || i2d_PUBKEY(&key, &end) <= 0) refuse("the private key has no usable public half");
  return "SHA256:" + base64(octets_of(sha256(std::string(der.begin(), der.end()))));
}

Octets rs256(EVP_PKEY& key, const Octets& message) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  auto size = static_cast<std::size_t>(EVP_PKEY_get_size(&key));
  Octets signature(size);
  if (EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, &key) != 1 ||
      EVP_DigestSign(context.get(), signature.data(), &size, message.data(), message.size()) != 1)
    refuse("the private key cannot sign with RS256");
  signature.resize(size);
  return signature;
}

}  // namespace

std::string signed_jwt(const std::string& pem, std::string passphrase, const std::string& subject,
                       std::chrono::system_clock::time_point now, std::chrono::seconds lifetime) {
  const PrivateKey key = read_key(pem, passphrase);
  const auto issued = std::chrono::floor<std::chrono::seconds>(now.time_since_epoch());
  const nlohmann::json claims{{"iss", subject + "." + fingerprint_of(*key)},
                              {"sub", subject},
                              {"iat", issued.count()},
                              {"exp", (issued + lifetime).count()}};
  const std::string message =
      base64url(octets_of(R"({"alg":"RS256","typ":"JWT"})")) + "." +
      base64url(octets_of(claims.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)));
  return message + "." + base64url(rs256(*key, octets_of(message)));
}

}  // namespace driftd::snowflake
