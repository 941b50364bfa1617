#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/scan/scoped_read.h"

// Cuts a side's rows, as they are stored, after each of certain keys. Where two sides keep one order their runs are
// the same, even after a row that one lacks, and only the runs without a twin need to be read again.
namespace driftd {

struct Run {
  std::int64_t from = 0;  // Positions.
  std::int64_t to = 0;
  Sum sum;
  bool closed = false;  // Its last key is one to cut after.
};

// Adds the rows of one read, in the order of their arrival. Both sides must give the same `table_rows`.
void extend_runs(std::span<const HashedRow> rows, std::uint64_t table_rows, std::vector<Run>& runs);

// From the runs of all reads, in any order. Together those reads covered `covered`.
[[nodiscard]] Whereabouts differing_runs(PerSide<std::vector<Run>> runs, const Region& covered);

}  // namespace driftd
