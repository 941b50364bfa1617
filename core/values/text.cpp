#include "core/values/text.h"

#include <openssl/evp.h>

#include <array>
#include <boost/algorithm/hex.hpp>
#include <cstdint>
#include <iterator>

#include "core/error.h"

namespace driftd {
namespace {

// A table, because UUID keys pass through here for every row.
constexpr auto kNibbles = [] {
  std::array<std::int8_t, 256> nibbles{};
  for (std::size_t byte = 0; byte < nibbles.size(); ++byte) {
    nibbles[byte] = static_cast<std::int8_t>(
        std::string_view("0123456789abcdef").find(ascii_lower(static_cast<char>(byte))));  // -1 when absent.
  }
  return nibbles;
}();

std::string digest(const EVP_MD* algorithm, std::string_view bytes) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> out{};
  unsigned size = 0;
  if (EVP_Digest(bytes.data(), bytes.size(), out.data(), &size, algorithm, nullptr) != 1) {
    throw Error(ErrorKind::internal, "OpenSSL refused to compute a digest");
  }
  return {out.begin(), out.begin() + size};
}

}  // namespace

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
}

void append_hex(std::string_view bytes, std::string& out) {
  boost::algorithm::hex_lower(bytes, std::back_inserter(out));
}

std::string to_hex(std::string_view bytes) {
  std::string hex;
  append_hex(bytes, hex);
  return hex;
}

bool append_unhex(std::string_view hex, std::string& out) {
  if (hex.size() % 2 != 0) return false;
  for (std::size_t at = 0; at < hex.size(); at += 2) {
    const auto high = kNibbles[static_cast<unsigned char>(hex[at])];
    const auto low = kNibbles[static_cast<unsigned char>(hex[at + 1])];
    if (high < 0 || low < 0) return false;
    out.push_back(static_cast<char>((high * 16) + low));
  }
  return true;
}

std::string sha256(std::string_view bytes) {
  static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  return digest(algorithm, bytes);
}

std::string md5(std::string_view bytes) {
  static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "MD5", nullptr);
  return digest(algorithm, bytes);
}

}  // namespace driftd
