#pragma once

#include <openssl/types.h>

#include <filesystem>
#include <memory>
#include <string>
#include <utility>

namespace driftd::http {

// The server's certificate and key. Use from one thread at a time.
class Certificate {
 public:
  // Throws Error naming the file at fault.
  Certificate(std::string cert_file, std::string key_file);

  // Follows the files, so a renewal needs no restart. While they are unusable, the last good pair stays.
  [[nodiscard]] std::shared_ptr<SSL_CTX> context();

 private:
  using Versions = std::pair<std::filesystem::file_time_type, std::filesystem::file_time_type>;

  [[nodiscard]] Versions versions() const;
  [[nodiscard]] std::shared_ptr<SSL_CTX> load() const;

  std::string cert_file_;
  std::string key_file_;
  Versions loaded_;
  std::shared_ptr<SSL_CTX> context_;
};

}  // namespace driftd::http
