#include "daemon/http/tls.h"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include "core/error.h"

namespace driftd::http {
namespace {

[[noreturn]] void refuse(std::string_view what, const std::string& file) {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  const char* reason = ERR_reason_error_string(code);
  const std::string cause = ERR_SYSTEM_ERROR(code) ? std::generic_category().message(ERR_GET_REASON(code))
                                                   : (reason == nullptr ? "not PEM" : reason);
  throw Error(ErrorKind::config, fmt::format("cannot use the TLS {} {}: {}", what, file, cause));
}

}  // namespace

Certificate::Certificate(std::string cert_file, std::string key_file)
    : cert_file_(std::move(cert_file)), key_file_(std::move(key_file)), loaded_(versions()), context_(load()) {}

std::shared_ptr<SSL_CTX> Certificate::context() {
  const Versions current = versions();
  try {
    if (current != loaded_) context_ = load();
  } catch (const Error&) {
    return context_;  // A renewal may have replaced only one of the files so far.
  }
  loaded_ = current;
  return context_;
}

Certificate::Versions Certificate::versions() const {
  std::error_code ignored;
  return {std::filesystem::last_write_time(cert_file_, ignored), std::filesystem::last_write_time(key_file_, ignored)};
}

std::shared_ptr<SSL_CTX> Certificate::load() const {
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (!context) refuse("certificate", cert_file_);
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  // An encrypted key is refused, instead of a prompt that nobody would answer.
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(context.get(), cert_file_.c_str()) != 1) refuse("certificate", cert_file_);
  if (SSL_CTX_use_PrivateKey_file(context.get(), key_file_.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context.get()) != 1) {
    refuse("key", key_file_);
  }
  return context;
}

}  // namespace driftd::http
