#include "core/scan/sieve.h"

#include <algorithm>
#include <bit>
#include <iterator>

#include "core/scan/digest.h"
#include "core/scan/scoped_read.h"
#include "core/scan/spill.h"
#include "core/scan/walk.h"

namespace driftd {
namespace {

constexpr std::uint64_t kFewestRows = 50'000;
constexpr std::size_t kTrialBuckets = 4;
constexpr std::size_t kFewestBuckets = 8 * kTrialBuckets;
constexpr double kDensest = 0.2;  // Past this share of differing keys, little is saved.
constexpr std::uint64_t kLandmarks = 32'768;
constexpr std::uint64_t kRowsPerPartition = 16'384;
constexpr std::uint64_t kMostPartitions = 16'384;

// A few of the buckets, evenly spread.
Mismatch trial_of(const Mismatch& mismatch) {
  const auto& [buckets, ids] = mismatch.selection;
  Mismatch trial{.selection = {buckets}, .rows = mismatch.rows / ids.size() * kTrialBuckets};
  for (std::size_t part = 0; part < kTrialBuckets; ++part)
    trial.selection.ids.push_back(ids[ids.size() * ((2 * part) + 1) / (2 * kTrialBuckets)]);
  return trial;
}

// So fine that each takes in half a row at most by chance.
Selection buckets_of(const std::vector<std::uint64_t>& key_hashes, std::uint64_t rows) {
  Selection selection{{Buckets::By::hash, static_cast<int>(std::bit_width(rows)) + 1}};
  for (const std::uint64_t hash : key_hashes) selection.ids.push_back(selection.buckets.of({}, hash));
  std::ranges::sort(selection.ids);
  selection.ids.erase(std::ranges::unique(selection.ids).begin(), selection.ids.end());
  return selection;
}

}  // namespace

// A server parses the list anew for each slice, and a daemon's slices are short.
std::size_t Sieve::most_listed() const {
  const bool sent_often =
      context_.options.unattended && std::ranges::any_of(context_.plan.sides, &SidePlan::hashes_itself);
  return sent_often ? 100'000 : 1'000'000;
}

Steps Sieve::narrow(Mismatch& mismatch, std::uint64_t table_rows, Scope& scope) {
  // It takes two more scans, and a portable hash costs a server more than sending the row.
  const bool may_pay = hashing_.scheme == HashScheme::native && mismatch.selection.ids.size() >= kFewestBuckets &&
                       mismatch.rows > std::max(kFewestRows, table_rows / 4);
  if (!may_pay) co_return;
  const Mismatch trial = trial_of(mismatch);
  Scope tried = scope;
  narrow_to(trial, table_rows, tried);
  Residue residue;
  co_await sift(tried, trial.rows, residue);
  const double density = static_cast<double>(residue.differing.size()) / static_cast<double>(residue.keys + 1);
  if (density > kDensest || density * static_cast<double>(mismatch.rows) > static_cast<double>(most_listed()))
    co_return;
  co_await sift(scope, mismatch.rows, residue);
  if (residue.differing.size() > most_listed()) co_return;
  // Only rows that have arrived can show that the missing ones bunch.
  if (residue.has_missing) std::ranges::copy(residue.landmarks, std::back_inserter(residue.differing));
  scope.hashes = buckets_of(residue.differing, table_rows);
  mismatch.rows = residue.differing.size() * 3 / 2;
}

Steps Sieve::sift(const Scope& scope, std::uint64_t expected_rows, Residue& residue) {
  const std::size_t partitions = std::min(1 + (expected_rows / kRowsPerPartition), kMostPartitions);
  PerSide<Spill> spills{Spill(partitions), Spill(partitions)};
  const PerSide<SidePlan> plans = plans_for_checksums(context_, hashing_);
  const auto add = [&](std::size_t side, const Read& read) {
    Spill::Scatter<RowHashes> writer(spills[side]);
    read_hashes(context_.reader(side), {plans[side], read.hashing, read.scope, read.slice, read.stop},
                [&](const RowHashes& hashes) { writer.append(hashes.key, hashes); });
    writer.finish();
  };
  const Walk hashing{hashing_, scope, Progress::Stage::narrow, add, between_slices_};
  co_await walk(context_, hashing);
  residue = {};
  boost::unordered_flat_map<std::uint64_t, PerSide<Sum>> sums;
  for (std::size_t partition = 0; partition < partitions && residue.differing.size() <= most_listed(); ++partition) {
    if (partition > 0) co_await context_.pause_for({});
    sums.clear();
    for (const std::size_t side : kSides) {
      for (const auto& [key, row] : records_in<RowHashes>(spills[side].take(partition))) sums[key][side] += {1, row};
    }
    residue.keys += sums.size();
    for (const auto& [key, sides] : sums) {
      const bool repeated = sides[kSource].rows > 1 && !context_.plan.sides[kSource].multiset;
      if (repeated || sides[kSource] != sides[kTarget]) {
        residue.differing.push_back(key);
      } else if ((key >> 32U) % (1 + (expected_rows / kLandmarks)) == 0) {
        residue.landmarks.push_back(key);
      }
      residue.has_missing = residue.has_missing || sides[kTarget].rows == 0;
    }
  }
}

}  // namespace driftd
