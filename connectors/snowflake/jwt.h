#pragma once

#include <chrono>
#include <string>

namespace driftd::snowflake {

// The token of key-pair sign-in for ACCOUNT.USER. Throws Error of kind `config` unless `pem` is an RSA private key
// that is unencrypted or that the passphrase opens.
[[nodiscard]] std::string signed_jwt(const std::string& pem, std::string passphrase, const std::string& subject,
                                     std::chrono::system_clock::time_point now, std::chrono::seconds lifetime);

}  // namespace driftd::snowflake
