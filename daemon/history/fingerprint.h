#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/history_store.h"
#include "core/spec.h"

namespace driftd {

// Tells whether a stored verdict is about the same data as a comparison of today.
class Fingerprints {
 public:
  Fingerprints() = default;
  explicit Fingerprints(const std::vector<ConnectionSpec>& connections);

  // Changes with the databases, tables and key. Known drift outlasts any other change, until a check has seen it right.
  [[nodiscard]] std::string of(const ComparisonSpec& spec) const;
  // Each that a stored verdict about the same data may bear.
  [[nodiscard]] std::set<std::string> accepted_for(const ComparisonSpec& spec) const;
  // Changes with all that decides what counts as drift, and not with tuning, schedules or what is shown.
  [[nodiscard]] std::string definition_of(const ComparisonSpec& spec) const;
  [[nodiscard]] Offer offer_of(const ComparisonSpec& spec) const;

 private:
  std::map<std::string, std::string> timezones_;
  std::map<std::string, std::string> destinations_;
  std::map<std::string, std::string> destinations_in_format_1_;
};

}  // namespace driftd
