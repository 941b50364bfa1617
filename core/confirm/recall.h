#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "core/scan/row_join.h"

namespace driftd {

// The rows that a scan has read of some keys. To find them again, a file would be read in full.
class Recall {
 public:
  // Passes over a repeated key, a value that the scan has cut short, and all past a limit of memory.
  void keep(const Pairing& pairing);

  [[nodiscard]] bool has(std::span<const Key> keys) const;
  // Adds one side's rows of keys that it has.
  void replay(std::size_t side, std::span<const Key> keys, RowJoin& join) const;

 private:
  struct Kept {
    std::string cells;
    std::string excerpts;
  };

  std::map<Key, PerSide<std::optional<Kept>>> rows_;
  std::size_t bytes_ = 0;
};

}  // namespace driftd
