#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/table_reader.h"

namespace driftd {

// Brings delivered values to the time zone and the spelling in which they are compared. Use from one thread at a time.
class Normaliser {
 public:
  // With `for_checksums`, it leaves the texts that a server on the other side hashes as they stand.
  Normaliser(const SidePlan& plan, bool for_checksums);

  [[nodiscard]] bool changes_nothing() const { return columns_.empty(); }
  // The row's first `count` values. They last until the next call.
  [[nodiscard]] Row operator()(const Row& row, std::size_t count);

 private:
  struct Changed {
    std::size_t position = 0;
    bool tidies = false;
    std::string scratch;
  };

  const SidePlan& plan_;
  std::vector<Changed> columns_;
  std::vector<Value> values_;
};

}  // namespace driftd
