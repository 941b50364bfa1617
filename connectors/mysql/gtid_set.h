#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace driftd::mysql {

// The transactions that a server has committed, by their origin: a server's UUID in MySQL, and a domain in MariaDB.
class GtidSet {
 public:
  // MySQL's UUID:1-5:8:TAG:1-2,... or MariaDB's DOMAIN-SERVER-LAST,... Throws Error on anything else.
  explicit GtidSet(std::string_view text);

  [[nodiscard]] std::vector<std::string> origins() const;
  // Whether it has all that `other` has from that origin.
  [[nodiscard]] bool covers(const GtidSet& other, const std::string& origin) const;

 private:
  struct Run {
    std::string tag;
    std::uint64_t first = 0;
    std::uint64_t last = 0;
  };

  std::map<std::string, std::vector<Run>> runs_;  // A server writes no two that touch.
};

}  // namespace driftd::mysql
