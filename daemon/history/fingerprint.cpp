#include "daemon/history/fingerprint.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <array>
#include <tuple>

#include "connectors/history/open.h"

namespace driftd {

Fingerprints::Fingerprints(const std::vector<ConnectionSpec>& connections) {
  for (const ConnectionSpec& connection : connections) destinations_[connection.name] = destination_of(connection);
}

std::string Fingerprints::of(const ComparisonSpec& spec) const {
  const auto destination = [&](const std::string& name) {
    const auto found = destinations_.find(name);
    return found == destinations_.end() ? name : found->second;
  };
  const std::string described = fmt::format(
      "{}", std::tuple(destination(spec.source), destination(spec.target), spec.source_table + spec.source_shape.query,
                       spec.target_table + spec.target_shape.query, spec.primary_key, spec.show_keys));
  // A malformed URI can put part of a password where the host belongs, so only a digest is stored.
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(described.data()), described.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest.begin(), digest.begin() + 8, ""));
}

}  // namespace driftd
