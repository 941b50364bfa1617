#include "daemon/history/recorder.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <numeric>
#include <thread>

#include "connectors/history/open.h"
#include "daemon/history/fingerprint.h"
#include "tests/support/fake_clock.h"
#include "tests/support/results.h"
#include "tests/support/temp_dir.h"

namespace driftd {
namespace {

using namespace sample;
using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

enum class Fault : std::uint8_t { none, down, hung, loses_acknowledgement };

void suffer(const std::atomic<Fault>& fault, const std::stop_token& stop) {
  while (fault == Fault::hung) {
    throw_if_stopped(stop);
    std::this_thread::sleep_for(1ms);
  }
  if (fault == Fault::down) throw Error(ErrorKind::connection, "refused");
}

class FaultyStore final : public HistoryStore {
 public:
  FaultyStore(std::unique_ptr<HistoryStore> real, const std::atomic<Fault>& fault)
      : real_(std::move(real)), fault_(fault) {}

  std::size_t write(const HistoryBatch& batch, const std::stop_token& stop) override {
    suffer(fault_, stop);
    const std::size_t refused = real_->write(batch, stop);
    if (fault_ == Fault::loses_acknowledgement) throw Error(ErrorKind::connection, "lost after the commit");
    return refused;
  }
  bool prune(Instant cutoff, const std::stop_token& stop) override { return real_->prune(cutoff, stop); }
  void change_acks(const std::string& comparison, const std::vector<Ack>& added,
                   const std::vector<std::string>& revoked, const std::stop_token& stop) override {
    real_->change_acks(comparison, added, revoked, stop);
  }
  News inquire(const Inquiry& inquiry, const std::stop_token& stop) override { return real_->inquire(inquiry, stop); }
  std::vector<Ack> acks(const std::stop_token& stop) override { return real_->acks(stop); }
  std::vector<DefinedRun> defined_runs(const HistoryQuery& query, const std::stop_token& stop) override {
    return real_->defined_runs(query, stop);
  }
  std::vector<SavedState> states(const std::stop_token& stop) override { return real_->states(stop); }
  std::vector<CheckResult> runs(const HistoryQuery& query, const std::stop_token& stop) override {
    return real_->runs(query, stop);
  }
  std::vector<Incident> incidents(const HistoryQuery& query, const std::stop_token& stop) override {
    return real_->incidents(query, stop);
  }
  std::vector<DriftedKey> keys(const HistoryQuery& query, const std::stop_token& stop) override {
    return real_->keys(query, stop);
  }

 private:
  std::unique_ptr<HistoryStore> real_;
  const std::atomic<Fault>& fault_;
};

struct Recorder : testing::Test {
  std::unique_ptr<HistoryRecorder> start(RecorderOptions options = {}) {
    options.retry_delay = 5ms;
    options.on_write = [this](WriteOutcome outcome, std::size_t count) {
      counts.at(static_cast<std::size_t>(outcome)) += count;
    };
    const auto open = [this](const std::stop_token& stop) {
      suffer(fault, stop);
      return std::make_unique<FaultyStore>(sqlite(stop), fault);
    };
    return std::make_unique<HistoryRecorder>(open, clock, std::move(options));
  }

  std::size_t counted(WriteOutcome outcome) const { return counts.at(static_cast<std::size_t>(outcome)); }
  std::vector<CheckResult> stored_runs() const { return sqlite({})->runs({.limit = 100000}, {}); }

  const ComparisonSpec orders{.name = "orders"};
  TempDir folder;
  HistoryOpener sqlite = history_opener({.driver = Driver::sqlite, .settings = {{"path", folder.path() / "h.db"}}});
  FakeClock clock{at(0)};
  std::atomic<Fault> fault = Fault::none;
  std::array<std::atomic<std::size_t>, 4> counts{};
};

TEST_F(Recorder, RestoresTheLatestResultLedgerAndPause) {
  auto recorder = start();
  recorder->record_run(orders, shared(in_sync(1)), "first");
  recorder->record_look(orders, shared(missing({1}, 2)));
  recorder->change("orders", {.ledger = "second"});
  recorder->change("orders", {.paused_until = at(9)});
  EXPECT_TRUE(recorder->flush(60s));
  EXPECT_THAT(recorder->runs({}, {}), ElementsAre(in_sync(1)));

  std::vector<SavedState> restored;
  recorder = start({.on_news = [&](News news, std::int64_t /*stored*/) { restored = std::move(news.states); }});
  recorder->inquire({});
  ASSERT_TRUE(recorder->await_news(60s));
  EXPECT_EQ(restored.at(0).result, missing({1}, 2));
  EXPECT_EQ(restored.at(0).ledger, "second");
  EXPECT_EQ(restored.at(0).paused_until, at(9));
  EXPECT_EQ(restored.at(0).fingerprint, Fingerprints().of(orders));
}

TEST_F(Recorder, CatchesUpAfterAnOutageAndWarnsOnceEachWay) {
  std::vector<std::string> warnings;
  fault = Fault::down;
  auto recorder = start({.on_warning = [&](const std::string& text) { warnings.push_back(text); }});
  EXPECT_FALSE(recorder->await_news(60s));
  for (int second = 0; second < 4500; ++second) recorder->record_run(orders, shared(in_sync(second)));
  EXPECT_FALSE(recorder->flush(60s));
  fault = Fault::none;
  EXPECT_TRUE(recorder->flush(60s));
  recorder.reset();

  EXPECT_THAT(stored_runs(), SizeIs(4500));
  EXPECT_EQ(counted(WriteOutcome::ok), 4500);
  EXPECT_GE(counted(WriteOutcome::error), 2);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("refused"), HasSubstr("available again")));
}

TEST_F(Recorder, ALostAcknowledgementDoublesNoRunAndRevivesNoOldState) {
  fault = Fault::loses_acknowledgement;
  const auto recorder = start();
  recorder->record_run(orders, shared(in_sync(1)), "old");
  EXPECT_FALSE(recorder->flush(60s));
  recorder->record_run(orders, shared(in_sync(2)), "new");
  fault = Fault::none;
  EXPECT_TRUE(recorder->flush(60s));
  EXPECT_THAT(stored_runs(), ElementsAre(in_sync(2), in_sync(1)));
  EXPECT_EQ(sqlite({})->states({}).at(0).ledger, "new");
}

TEST_F(Recorder, AFullBufferDropsTheOldestRunsButNoLatestState) {
  fault = Fault::hung;
  const auto recorder = start({.buffer_bytes = 4000});
  recorder->record_run({.name = "users"}, shared(missing({1}, 0, "users")));
  for (int second = 1; second < 100; ++second) recorder->record_run(orders, shared(in_sync(second)));
  fault = Fault::none;
  ASSERT_TRUE(recorder->flush(60s));

  EXPECT_GT(counted(WriteOutcome::dropped), 50);
  EXPECT_THAT(stored_runs(), SizeIs(100 - counted(WriteOutcome::dropped)));
  EXPECT_EQ(stored_runs().at(0), in_sync(99));
  EXPECT_THAT(sqlite({})->states({}), SizeIs(2));
  EXPECT_THAT(sqlite({})->incidents({}, {}), ElementsAre(testing::Field(&Incident::comparison, "users")));
}

TEST_F(Recorder, LongListsOfKeysDoNotCrowdOutRuns) {
  std::vector<int> ids(2000);
  std::iota(ids.begin(), ids.end(), 0);
  fault = Fault::hung;
  const auto recorder = start({.buffer_bytes = 10000});
  for (int second = 0; second < 10; ++second) recorder->record_run(orders, shared(missing(ids, second)));
  fault = Fault::none;
  ASSERT_TRUE(recorder->flush(60s));
  EXPECT_THAT(stored_runs(), SizeIs(10));
  EXPECT_THAT(sqlite({})->keys({.limit = 5000}, {}), SizeIs(2000));
}

TEST_F(Recorder, AHungStoreHoldsUpNeitherStartNorShutdown) {
  fault = Fault::hung;
  const auto recorder = start();
  EXPECT_FALSE(recorder->await_news(10ms));
  recorder->record_run(orders, shared(in_sync(1)));
  EXPECT_FALSE(recorder->flush(10ms));
}

TEST_F(Recorder, DeletesWhatIsOlderThanTheRetention) {
  auto recorder = start();
  recorder->record_run(orders, shared(in_sync(1)));
  ASSERT_TRUE(recorder->flush(60s));
  clock.advance(2h);
  recorder = start({.retention = 1h});
  recorder->record_run(orders, shared(in_sync(7200)));
  ASSERT_TRUE(recorder->flush(60s));
  EXPECT_THAT(stored_runs(), ElementsAre(in_sync(7200)));
}

TEST(Fingerprint, FollowsTheDataAndNotTheTuningOrThePassword) {
  const auto of = [](const char* dsn, const ComparisonSpec& spec) {
    return Fingerprints({{.name = "source", .settings = {{"dsn", dsn}}}}).of(spec);
  };
  const std::string base = of("host=production password=a", {.source_table = "t"});
  EXPECT_EQ(base, of("host=production password=b", {.source_table = "t", .leaf_size = 1}));
  EXPECT_NE(base, of("host=staging password=a", {.source_table = "t"}));
  EXPECT_NE(base, of("host=production password=a", {.source_table = "u"}));
  EXPECT_NE(base, of("host=production password=a", {.source_table = "t", .show_keys = false}));
}

TEST(Fingerprint, TellsTheDatabasesOfEveryEngineApart) {
  const auto of = [](const char* key, const char* value) {
    return Fingerprints({{.name = "source", .settings = {{"host", "db"}, {key, value}}}});
  };
  for (const char* key : {"account", "catalog", "database", "endpoint", "schema", "socket", "url"}) {
    EXPECT_FALSE(of(key, "a").accepted_for({}).contains(of(key, "b").of({}))) << key;
  }
}

TEST(Fingerprint, OneOfFormatVersion1IsStillAccepted) {
  const Fingerprints fingerprints({{.name = "source", .settings = {{"host", "db"}, {"database", "shop"}}}});
  EXPECT_TRUE(fingerprints.accepted_for({.source_table = "t"}).contains("2aefd0aba8449d27"));
}

TEST(Fingerprint, ADefinitionFollowsWhatCountsAsDriftAndNotWhatIsShown) {
  const auto of = [](const ComparisonSpec& spec) { return Fingerprints().definition_of(spec); };
  EXPECT_EQ(of({}), of({.leaf_size = 1, .show_values = true, .sample = SampleSpec{10}}));
  for (const ComparisonSpec& other : {ComparisonSpec{.source_table = "t"},
                                      {.exclude_columns = {"note"}},
                                      {.grace = 1s},
                                      {.where = "id > 1"},
                                      {.tolerance = {{"*", {.trim = true}}}},
                                      {.gates = {.table = {.rows = 0}}},
                                      {.checks = {CheckRule{}}}}) {
    EXPECT_NE(of({}), of(other));
  }
}

}  // namespace
}  // namespace driftd
