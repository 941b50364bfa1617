#include <gmock/gmock.h>

#include <algorithm>
#include <array>

#include "core/scan/bisect.h"
#include "core/scan/spill.h"

namespace driftd {
namespace {

TEST(Spill, ReturnsEveryRecordPastItsMemory) {
  constexpr std::size_t kPartitions = 3;
  Spill spill(kPartitions + 1, 256);
  std::array<std::vector<std::string>, kPartitions> written;
  Spill::Writer writer(spill);
  for (std::size_t number = 10'000; number < 12'000; ++number) {
    const std::uint64_t partition = number % kPartitions;
    writer.append(partition << 62U, written.at(partition).emplace_back(std::to_string(number)));
    if (number % 100 == 99) writer.finish();
  }
  for (std::size_t partition = 0; partition < kPartitions; ++partition) {
    const std::string bytes = spill.take(partition);
    std::vector<std::string> read;
    for (std::size_t at = 0; at < bytes.size(); at += 5) read.push_back(bytes.substr(at, 5));
    std::ranges::sort(read);
    EXPECT_EQ(read, written.at(partition));
  }
  EXPECT_EQ(spill.take(kPartitions), "");
}

Mismatch one_bucket_of(std::uint64_t rows, Buckets buckets) {
  return {.selection = {buckets, {1}},
          .rows = rows,
          .largest_bucket = rows,
          .buckets_scanned = 256,
          .rows_scanned = 256 * rows};
}

TEST(Bisect, FindsBucketsThatDifferAreAbsentOrAreForced) {
  const Sums source{{1, {5, 10}}, {2, {5, 20}}, {3, {5, 30}}, {4, {2, 40}}};
  const Sums target{{1, {5, 10}}, {2, {5, 21}}, {3, {5, 30}}, {5, {7, 50}}};
  const Mismatch mismatch = find_mismatch({}, {source, target}, {3});
  EXPECT_THAT(mismatch.selection.ids, testing::ElementsAre(2, 3, 4, 5));
  EXPECT_EQ(mismatch.rows, 19);
  EXPECT_EQ(mismatch.largest_bucket, 7);
}

TEST(Bisect, DividesTheWidestRangeOfKeys) {
  using Limits = std::numeric_limits<std::int64_t>;
  const Buckets buckets = first_buckets(1000, {{Limits::min(), Limits::max()}});
  EXPECT_EQ(buckets.of(Limits::max(), 0) - buckets.of(Limits::min(), 0), 255);
  EXPECT_EQ(first_buckets(1000, std::nullopt).by, Buckets::By::hash);
}

TEST(Bisect, GivesALargeUnorderedTableFullerBuckets) {
  const auto widened = [](std::int64_t rows) {
    const auto count = static_cast<std::uint64_t>(rows);
    return for_unordered_rows(first_buckets(count, {{1, rows}}), count).bits;
  };
  EXPECT_EQ(widened(1'000'000), 10);
  EXPECT_EQ(widened(5'000'000), 12);
  EXPECT_EQ(first_buckets(3'000'000, std::nullopt).bits, 10);
}

TEST(Bisect, NarrowsUntilReadingIsCheaper) {
  const auto finer = [](std::uint64_t rows, Buckets buckets) {
    return finer_buckets(one_bucket_of(rows, buckets), {}, 256 * rows);
  };
  EXPECT_FALSE(finer(5000, {Buckets::By::range, 20}));
  EXPECT_EQ(finer(100'000, {Buckets::By::range, 20}).value().bits, 16);
  EXPECT_EQ(finer(100'000, {Buckets::By::hash, 8}).value().bits, 12);
  EXPECT_EQ(finer(100'000, {Buckets::By::range, 0}).value().by, Buckets::By::hash);
  EXPECT_EQ(finer(100'000, {Buckets::By::range, 40}).value().by, Buckets::By::hash);
  EXPECT_FALSE(finer(100'000, {Buckets::By::hash, 32}));  // One repeated key.
}

TEST(Bisect, SeeksOnlyASmallPartOfTheTable) {
  Scope scope;
  narrow_to(one_bucket_of(1000, {Buckets::By::range, 10}), 1'000'000, scope);
  EXPECT_TRUE(scope.seek_ranges);
  narrow_to(one_bucket_of(400'000, {Buckets::By::range, 20}), 1'000'000, scope);
  EXPECT_FALSE(scope.seek_ranges);
}

}  // namespace
}  // namespace driftd
