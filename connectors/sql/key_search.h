#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include <vector>

#include "core/spec.h"

namespace driftd {

struct ShapedTable;

struct FoundKey {
  enum class Basis : std::uint8_t { none, source_declares, target_declares, unique_in_source, unique_in_target };

  Basis basis = Basis::none;
  std::vector<std::string> columns;  // By the source's names. Empty when the rows must be compared as multisets.
};

enum class KeySearch : std::uint8_t {
  declared,  // A primary key or a unique index, on either side.
  rows,      // Failing that, columns that a few scans show to be unique and never NULL.
};

// Looks among the columns that both sides have and that are not excluded, and makes what it finds the source's primary
// key. Throws Error.
FoundKey find_key(const ComparisonSpec& spec, const ShapedTable& source, const ShapedTable& target, KeySearch search,
                  const std::stop_token& stop);

}  // namespace driftd
