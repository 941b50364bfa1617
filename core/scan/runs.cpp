#include "core/scan/runs.h"

#include <algorithm>
#include <bit>

#include "core/scan/bisect.h"

namespace driftd {
namespace {

constexpr std::uint64_t kFewestRowsInARun = 256;
constexpr std::uint64_t kMostRuns = 65'536;
// A longer step between two rows is taken for a jump to another block, and a shorter one for rows that are filtered.
constexpr std::int64_t kLongestStep = 1024;

// Joins the pieces of runs that were read apart, and any that overlap.
std::vector<Run> whole_runs(std::vector<Run> pieces, const std::vector<Slice>& covered) {
  // No run reaches across rows that were not read.
  const auto part_of = [&](const Run& run) { return std::ranges::upper_bound(covered, run.from, {}, &Slice::from); };
  std::ranges::sort(pieces, {}, &Run::from);
  std::vector<Run> runs;
  for (const Run& piece : pieces) {
    if (runs.empty() || (runs.back().closed && runs.back().to <= piece.from) ||
        part_of(runs.back()) != part_of(piece)) {
      runs.push_back(piece);
      continue;
    }
    Run& run = runs.back();
    run.sum += piece.sum;
    if (piece.to > run.to) std::tie(run.to, run.closed) = std::tie(piece.to, piece.closed);
  }
  return runs;
}

}  // namespace

void extend_runs(std::span<const HashedRow> rows, std::uint64_t table_rows, std::vector<Run>& runs) {
  const std::uint64_t mask = std::bit_ceil(std::max(table_rows / kMostRuns, kFewestRowsInARun)) - 1;
  for (const HashedRow& row : rows) {
    const std::int64_t step = runs.empty() || runs.back().closed ? -1 : row.position - runs.back().to;
    if (step < 0 || step > kLongestStep) runs.push_back({.from = row.position});
    Run& run = runs.back();
    run.to = row.position + 1;
    run.sum += {1, row.hashes.row};
    run.closed = ((row.hashes.key >> 24U) & mask) == 0;
  }
}

Whereabouts differing_runs(PerSide<std::vector<Run>> runs, const Region& covered) {
  boost::unordered_flat_map<std::pair<std::uint64_t, std::uint64_t>, PerSide<std::uint64_t>> counts;
  for (const std::size_t side : kSides) {
    runs[side] = whole_runs(std::move(runs[side]), covered[side]);
    for (const Run& run : runs[side]) ++counts[{run.sum.rows, run.sum.hashes}][side];
  }
  Whereabouts differing;
  for (const std::size_t side : kSides) {
    std::uint64_t rows = 0;
    for (const Run& run : runs[side]) {
      const auto& count = counts.at({run.sum.rows, run.sum.hashes});
      if (count[kSource] == count[kTarget]) continue;
      append_range(differing.region[side], {run.from, run.to});
      rows += run.sum.rows;
    }
    differing.rows = std::max(differing.rows, rows);
  }
  differing.is_small = differing.rows <= kRowsAlwaysRead;
  return differing;
}

}  // namespace driftd
