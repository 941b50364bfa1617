// PostgreSQL tables that are large enough to be summed in stretches, swept by a daemon that is often restarted.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <functional>

#include "connectors/factory.h"
#include "tests/conformance/engines.h"

namespace driftd {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

constexpr std::uint64_t kRows = 40'000;
constexpr int kRestarts = 4;

class Stretches : public testing::Test {
 protected:
  Stretches() {
    // Pages that are nine tenths empty make a large table of few rows.
    database_->execute(
        "CREATE UNLOGGED TABLE t (id text PRIMARY KEY, v text) WITH (fillfactor = 10, autovacuum_enabled = off); "
        "INSERT INTO t SELECT i, repeat('v', 100) FROM generate_series(1, 40000) i; "
        "CREATE UNLOGGED TABLE copy (LIKE t INCLUDING ALL) WITH (fillfactor = 12, autovacuum_enabled = off); "
        "INSERT INTO copy SELECT * FROM t ORDER BY id::int; ANALYZE t, copy; "
        "DELETE FROM copy WHERE id IN ('1', '20000'); UPDATE copy SET v = 'wrong' WHERE id = '40000'");
    spec_.target_table = "copy";
  }

  // Each check is dropped after a few steps, and the next starts from its saved ledger.
  CheckResult sweep(const std::function<void(int)>& between_checks) {
    const Opener opener =
        make_opener(make_endpoint(database_->connection(), clock_), make_endpoint(database_->connection(), clock_));
    std::string saved = save_ledger(*new_ledger());
    for (int restarts = 0;; between_checks(restarts++)) {
      const auto ledger = load_ledger(saved);
      const CheckOptions options{.request = Request::scheduled, .unattended = true, .seed = 7, .chunk_duration = 1us};
      Check check(spec_, opener, ledger, clock_, options, {});
      for (int step = 0; step < 3 || restarts >= kRestarts; ++step) {
        if (!check.advance()) return check.result();
      }
      saved = save_ledger(*ledger);
    }
  }

  std::unique_ptr<Scratch> database_ = std::ranges::find(engines(), "postgres", &Quirks::name)->create();
  ComparisonSpec spec_ = comparison_of_t();
  SystemClock clock_;
};

TEST_F(Stretches, GoOnAfterARestart) {
  const CheckResult result = sweep([](int) {});
  EXPECT_THAT(drift_of(result), ElementsAre("changed 40000", "missing 1", "missing 20000"));
  EXPECT_EQ(result.rows_checked, kRows);
  EXPECT_LT(result.rows_compared, 200);  // Their whole buckets would hold about 470.
}

TEST_F(Stretches, StartAgainWhenATableIsRewritten) {
  const CheckResult result = sweep([&](int restarts) {
    if (restarts == 0) database_->execute("ALTER TABLE copy SET (fillfactor = 11); CLUSTER copy USING copy_pkey");
  });
  EXPECT_THAT(drift_of(result), ElementsAre("changed 40000", "missing 1", "missing 20000"));
  EXPECT_EQ(result.rows_checked, kRows);
}

TEST_F(Stretches, GiveWayToBucketsWhenAnIndexIsDropped) {
  const CheckResult result = sweep([&](int restarts) {
    if (restarts != 0) return;
    database_->execute("ALTER TABLE copy DROP CONSTRAINT copy_pkey; INSERT INTO copy SELECT * FROM t WHERE id = '2'");
  });
  EXPECT_THAT(drift_of(result), ElementsAre("changed 40000", "duplicate 2", "missing 1", "missing 20000"));
}

TEST_F(Stretches, DoNotLoseARowThatIsWrittenBehindThem) {
  const CheckResult result = sweep([&](int restarts) {
    if (restarts == 1) database_->execute("UPDATE copy SET v = 'late' WHERE id = '9000'");
  });
  EXPECT_THAT(drift_of(result), ElementsAre("changed 40000", "changed 9000", "missing 1", "missing 20000"));
}

// So many rows are written that only a sample of them is looked at by key.
TEST_F(Stretches, DoNotLoseAWrongRowThatLeavesItsOwn) {
  database_->execute("UPDATE copy SET v = 'wrong' WHERE id = '10'");
  const CheckResult result = sweep([&](int restarts) {
    for (const std::string table : {"t", "copy"}) {
      if (restarts != 0) return;
      database_->execute(fmt::format(
          "WITH gone AS (DELETE FROM {0} WHERE id::int % 2 = 0 RETURNING *) INSERT INTO {0} TABLE gone", table));
    }
  });
  EXPECT_THAT(drift_of(result), testing::Contains("changed 10"));
}

}  // namespace
}  // namespace driftd
