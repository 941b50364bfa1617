// Transcripts of random rows on each pair of servers, and sweeps by them that are often restarted.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "connectors/factory.h"
#include "core/confirm/ledger.h"
#include "tests/conformance/engine_pair.h"
#include "tests/conformance/random_tables.h"

namespace driftd {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::array kTypes{Type::integer, Type::big_decimal, Type::money, Type::real,         Type::boolean,
                            Type::text,    Type::uuid,        Type::bytes, Type::date,         Type::timestamp,
                            Type::instant, Type::time,        Type::json,  Type::collated_text};

auto pairs_that_transcribe() {
  std::vector<std::size_t> servers;
  for (std::size_t index = 0; index < engines().size(); ++index) {
    const std::string& name = engines()[index].name;
    if (name == "postgres" || name == "mysql" || name == "mariadb") servers.push_back(index);
  }
  return testing::Combine(testing::ValuesIn(servers), testing::ValuesIn(servers));
}

class Transcripts : public EnginePair {
 protected:
  // Whether the two sides agree on each run of `width` rows.
  std::vector<bool> agreement(Type type, const std::vector<Spelt>& source_values,
                              const std::vector<Spelt>& target_values, std::int64_t width) {
    ComparisonSpec spec = comparison_of_t();
    spec.source_table = spec.target_table = fmt::format("t{}", ++tables_);
    spec.hash = HashScheme::sha256;
    fill(source_engine, *source, spec.source_table, type, source_values);
    fill(target_engine, *target, spec.source_table, type, target_values);
    const TablePair tables = opener_(spec, {});
    const auto& readers = tables.readers;
    const Plan plan =
        make_plan(spec, {&readers[kSource]->info(), &readers[kTarget]->info()},
                  [&](std::size_t side, HashScheme scheme) { return readers[side]->computes(scheme, {}); });
    std::vector<KeyRange> ranges;
    for (std::int64_t from = 0; from < std::ssize(source_values); from += width)
      ranges.push_back({std::to_string(from), std::to_string(from + width)});
    PerSide<std::vector<Transcript>> found;
    for (const std::size_t side : kSides) {
      KeyOrderReader* reader = readers[side]->key_order_reader(plan.sides[side], {});
      if (reader == nullptr) throw std::runtime_error("a side gives no transcripts");
      found[side] = reader->transcripts({plan.sides[side], {}, {}}, ranges);
    }
    std::vector<bool> agreed;
    agreed.reserve(ranges.size());
    for (std::size_t index = 0; index < ranges.size(); ++index)
      agreed.push_back(found[kSource][index] == found[kTarget][index] && !found[kSource][index].digest.empty());
    return agreed;
  }

 private:
  static void fill(const Quirks& engine, Scratch& database, const std::string& table, Type type,
                   const std::vector<Spelt>& values) {
    Rows rows;
    for (const Spelt& value : values) rows.push_back({std::to_string(rows.size()), value});
    create_table(engine, database, table, {{"id", Type::integer}, {"v", type}}, rows, ", PRIMARY KEY (id)");
    database.execute("ANALYZE " + table);
  }

  SystemClock clock_;
  Opener opener_ =
      make_opener(make_endpoint(source->connection(), clock_), make_endpoint(target->connection(), clock_));
  int tables_ = 0;
};

TEST_P(Transcripts, AgreeExactlyWhereTheRowsAreEqual) {
  constexpr std::int64_t kWidth = 3;
  RandomValues random((std::get<0>(GetParam()) * engines().size()) + std::get<1>(GetParam()));
  for (const Type type : kTypes) {
    std::vector<Spelt> values;
    while (values.size() < 60 * kWidth) values.push_back(random.nullable(type));
    std::vector<Spelt> copy = values;
    std::vector<bool> expected;
    for (auto run = copy.begin(); run != copy.end(); run += kWidth) {
      const auto fault = random.below(4);
      if (fault == 0) run[1] = random.nullable(type);
      if (fault == 1) std::swap(run[0], run[2]);
      expected.push_back(std::equal(run, run + kWidth, values.begin() + (run - copy.begin())));
    }
    const std::vector<bool> agreed = agreement(type, values, copy, kWidth);
    // Two engines may spell equal documents differently.
    for (std::size_t run = 0; type == Type::json && source_engine.name != target_engine.name && run < agreed.size();
         ++run)
      expected[run] = expected[run] && agreed[run];
    EXPECT_EQ(agreed, expected) << source_engine.types.at(type);
  }
}

TEST_P(Transcripts, TellWhereOneValueEndsAndTheNextBegins) {
  const std::vector<Spelt> values{"ab", "c", "a,", "b", "", std::nullopt, "ø", "", "ù", "a", "a", "b"};
  const std::vector<Spelt> copy{"a", "bc", "a", ",b", std::nullopt, "", "", "ø", std::nullopt, "a", "a", "b"};
  EXPECT_THAT(agreement(Type::text, values, copy, 2), ElementsAre(false, false, false, false, false, true));
}

TEST_P(Transcripts, CoverTheWholeOfALongValue) {
  std::vector<Spelt> values;
  std::vector<Spelt> copy;
  std::vector<bool> expected;
  for (const std::size_t length : {126U, 128U, 130U, 256U, 258U, 1100U, 60'000U}) {
    for (const bool equal : {true, false}) {
      values.emplace_back(std::string(length, 'a'));
      copy.emplace_back(std::string(length - 1, 'a') + (equal ? 'a' : 'b'));
      expected.push_back(equal);
    }
  }
  EXPECT_EQ(agreement(Type::text, values, copy, 1), expected);
  EXPECT_EQ(agreement(Type::bytes, values, copy, 1), expected);
}

INSTANTIATE_TEST_SUITE_P(Engines, Transcripts, pairs_that_transcribe(), EnginePair::name);

class TranscribedSweeps : public testing::Test {
 protected:
  // So many columns make a batch of about 5,000 rows.
  TranscribedSweeps() {
    std::string columns;
    for (int column = 0; column < 100; ++column) columns += fmt::format(", c{} bool", column);
    database_->execute(fmt::format(
        "CREATE UNLOGGED TABLE t (id int PRIMARY KEY, v text{}); INSERT INTO t SELECT i, 'v' FROM "
        "generate_series(1, 21000) i; CREATE UNLOGGED TABLE copy (LIKE t INCLUDING ALL); INSERT INTO copy TABLE t; "
        "DELETE FROM copy WHERE id IN (1, 10000); UPDATE copy SET v = 'wrong' WHERE id = 21000; ANALYZE t, copy",
        columns));
    spec_.target_table = "copy";
    spec_.hash = HashScheme::sha256;
  }

  // The first check is dropped after a few steps, and the second starts from its saved ledger.
  CheckResult sweep(const std::string& between_checks) {
    const Opener opener =
        make_opener(make_endpoint(database_->connection(), clock_), make_endpoint(database_->connection(), clock_));
    const CheckOptions options{.request = Request::scheduled, .unattended = true, .seed = 7};
    const auto ledger = new_ledger();
    Check dropped(spec_, opener, ledger, clock_, options, {});
    while (!ledger->unfinished_sweep || ledger->unfinished_sweep->source_rows() < 6000) {
      if (!dropped.advance()) throw std::runtime_error("the sweep ended too soon");
    }
    database_->execute(between_checks);
    next_key_ = ledger->unfinished_sweep->transcription.value().next.value();
    saved_ = save_ledger(*ledger);
    Check check(spec_, opener, load_ledger(saved_), clock_, options, {});
    while (check.advance()) {
    }
    return check.result();
  }

  std::unique_ptr<Scratch> database_ = std::ranges::find(engines(), "postgres", &Quirks::name)->create();
  ComparisonSpec spec_ = comparison_of_t();
  SystemClock clock_;
  std::string next_key_;
  std::string saved_;
};

TEST_F(TranscribedSweeps, GoOnAfterARestart) {
  const CheckResult result = sweep("INSERT INTO copy VALUES (900000000, 'past the bounds')");
  EXPECT_THAT(drift_of(result), ElementsAre("changed 21000", "extra 900000000", "missing 1", "missing 10000"));
  EXPECT_EQ(result.rows_checked, 21'000);
  EXPECT_THAT(saved_, HasSubstr('"' + next_key_ + '"'));
}

TEST_F(TranscribedSweeps, SaveNoKeyThatMayNotBeShown) {
  spec_.show_keys = false;
  const CheckResult result = sweep("SELECT");
  EXPECT_THAT(saved_, testing::Not(HasSubstr('"' + next_key_ + '"')));
  EXPECT_EQ(result.drift_keys.size(), 3);
  EXPECT_EQ(result.rows_checked, 21'000);
}

TEST_F(TranscribedSweeps, StartAgainByBucketWhenTheOrderIsLost) {
  const CheckResult result =
      sweep("CREATE INDEX backwards ON copy (id DESC); CLUSTER copy USING backwards; ANALYZE copy");
  EXPECT_THAT(drift_of(result), ElementsAre("changed 21000", "missing 1", "missing 10000"));
  EXPECT_EQ(result.rows_checked, 21'000);
}

}  // namespace
}  // namespace driftd
