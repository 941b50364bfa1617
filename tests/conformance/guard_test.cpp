#include "connectors/sql/guard.h"

#include <gmock/gmock.h>

#include <boost/algorithm/string/replace.hpp>

#include "connectors/factory.h"
#include "connectors/postgres/engine.h"
#include "tests/conformance/engines.h"

namespace driftd {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// A slip in a dialect: PostgreSQL's SQL with one piece replaced.
struct Slip {
  std::string name;
  std::string right;
  std::string wrong;
  HashScheme scheme = HashScheme::md5;
};

class SlippingTransport final : public Transport {
 public:
  SlippingTransport(std::unique_ptr<Transport> real, Slip slip) : real_(std::move(real)), slip_(std::move(slip)) {}

  void run(const Query& query, const std::stop_token& stop, const ValueSink& sink) override {
    Query slipped = query;
    if (query.purpose != Query::Purpose::catalogue)
      boost::algorithm::replace_all(slipped.sql, slip_.right, slip_.wrong);
    real_->run(slipped, stop, sink);
  }
  [[nodiscard]] bool reusable() const override { return real_->reusable(); }

 private:
  std::unique_ptr<Transport> real_;
  Slip slip_;
};

class SlippingEngine final : public Engine {
 public:
  SlippingEngine(const ConnectionSpec& spec, Slip slip, std::optional<Kind> unlisted)
      : real_(postgres::make_engine(spec)), slip_(std::move(slip)), unlisted_(unlisted) {}

  std::unique_ptr<Transport> connect(const std::stop_token& stop) override {
    return std::make_unique<SlippingTransport>(real_->connect(stop), slip_);
  }
  std::shared_ptr<const SqlTable> describe(Endpoint& endpoint, const std::string& table,
                                           const std::stop_token& stop) override {
    return real_->describe(endpoint, table, stop);
  }
  std::shared_ptr<SqlTable> describe_query(Endpoint& endpoint, const std::string& select,
                                           const std::stop_token& stop) override {
    return real_->describe_query(endpoint, select, stop);
  }
  [[nodiscard]] std::vector<ProbeType> probe_types() const override {
    std::vector<ProbeType> types = real_->probe_types();
    std::erase_if(types, [&](const ProbeType& type) { return type.column.kind == unlisted_; });
    return types;
  }

 private:
  std::unique_ptr<Engine> real_;
  Slip slip_;
  std::optional<Kind> unlisted_;
};

// Two tables on one server, whose copy has a slight change in each row.
class Guard : public testing::TestWithParam<Slip> {
 protected:
  Guard() {
    database_->execute(
        "CREATE TABLE t (id bigint PRIMARY KEY, n numeric, f float8, s text, b bool, at timestamp, tod time, d bytea, "
        "j jsonb); INSERT INTO t SELECT i, 1.25, 0.3, 'a', true, '2024-01-01', '01:02:03', 'a', '1' FROM "
        "generate_series(1, 4) i; CREATE TABLE copy AS TABLE t; UPDATE copy SET n = 1.26 WHERE id = 1; "
        "UPDATE copy SET f = 0.30000000000000004 WHERE id = 2; UPDATE copy SET s = 'A' WHERE id = 3; "
        "UPDATE copy SET j = '2' WHERE id = 4");
    spec_.target_table = "copy";
  }

  // Says where the rows are hashed, after seeing that the verdict is right.
  std::string hashing_with(const Slip& slip, std::optional<Kind> unlisted = {}) {
    spec_.hash = slip.scheme;
    const ConnectionSpec connection = database_->connection();
    const auto endpoint = std::make_shared<Endpoint>(
        connection, std::make_unique<SlippingEngine>(connection, slip, unlisted), clock_, EndpointEvents{});
    std::string hashing = summarise_plan(spec_, make_opener(endpoint, endpoint), {}).hashing;
    Check running(spec_, make_opener(endpoint, endpoint), new_ledger(), clock_, {}, {});
    while (running.advance()) {
    }
    EXPECT_THAT(drift_of(running.result()), ElementsAre("changed 1", "changed 2", "changed 3", "changed 4"));
    return hashing;
  }

 private:
  std::unique_ptr<Scratch> database_ = engines().front().create();
  ComparisonSpec spec_ = comparison_of_t();
  SystemClock clock_;
};

TEST_P(Guard, AWrongDialectLosesOnlySpeed) { EXPECT_THAT(hashing_with(GetParam()), HasSubstr("source in driftd")); }

INSTANTIATE_TEST_SUITE_P(Slips, Guard,
                         testing::ValuesIn(std::vector<Slip>{
                             {"decimals_rounded", "trim_scale(", "round("},
                             {"decimals_without_sign", "trim_scale(", "abs("},
                             {"floats_narrowed", "::float8 + 0", "::numeric::float8 + 0"},
                             {"case_folded", "replace(replace((", "replace(replace(lower("},
                             {"padding_trimmed_on_both_ends", "rtrim(", "btrim("},
                             {"separator_unescaped", "'|', E'\\\\|')", "'|', '|')"},
                             {"null_as_empty_text", "E'\\\\N')", "'')"},
                             {"booleans_as_words", "::int4::text", "::text"},
                             {"timestamps_cut_too_far", "'1000 microseconds'", "'10000 microseconds'"},
                             {"timestamps_rounded_too_far", "::timestamp(3)", "::timestamp(2)"},
                             {"zones_moved_by_minutes", "INTERVAL '1' SECOND", "INTERVAL '1' MINUTE"},
                             {"times_cut_too_far", "::text, 12)", "::text, 11)"},
                             {"bytes_in_another_code", ", 'hex')) COLLATE", ", 'escape')) COLLATE"},
                             {"documents_cut_short", "jsonb\"::text)", "jsonb\"::text::char(1))"},
                             {"ranges_rounded_towards_zero", ">> 40)", "/ 1099511627776)"},
                             {"sums_in_floats", "sum(v)", "sum(v::float8)::numeric"},
                             {"exclusions_ignored", "WHERE NOT ", "WHERE true OR "},
                             {"function_missing", "md5(", "no_such_function("},
                             {"native_numbers_without_sign", "numeric_cmp(", "0 * numeric_cmp(", HashScheme::native},
                         }),
                         [](const auto& slip) { return slip.param.name; });

TEST_F(Guard, ARightDialectHashesInItsServer) {
  EXPECT_THAT(hashing_with({.right = "nowhere"}), HasSubstr("source in its server"));
}

TEST_F(Guard, AKindThatCannotBeProbedIsNotHashedInTheServer) {
  EXPECT_THAT(hashing_with({.right = "nowhere"}, Kind::time), HasSubstr("source in driftd"));
  EXPECT_THAT(hashing_with({.right = "nowhere"}, Kind::uuid), HasSubstr("source in its server"));
}

TEST_F(Guard, ValuesThatLoseDigitsOnTheWayAreAnError) {
  EXPECT_THAT([&] { hashing_with({.right = "::timestamp AS", .wrong = "::timestamp(3) AS"}); },
              testing::ThrowsMessage<Error>(HasSubstr("timestamp does not read back")));
}

TEST(TranscriptGuard, NoticesAWrongDialect) {
  const auto database = engines().front().create();
  database->execute("CREATE TABLE t (id int)");
  const SystemClock clock;
  for (const Slip& slip :
       {Slip{.right = "xF8", .wrong = "x"}, Slip{.right = "xF9", .wrong = "x"},
        Slip{.right = "trim_scale(", .wrong = "round("}, Slip{.right = "sha256(", .wrong = "sha224("}}) {
    const auto endpoint = std::make_shared<Endpoint>(
        database->connection(), std::make_unique<SlippingEngine>(database->connection(), slip, std::nullopt), clock,
        EndpointEvents{});
    const auto dialect = endpoint->describe("t", {})->dialect;
    EXPECT_FALSE(transcribes_rightly(endpoint, dialect, endpoint->engine().probe_types(), {})) << slip.right;
  }
}

class Dialects : public testing::TestWithParam<std::size_t> {};

TEST_P(Dialects, HashEveryTypeUnderEveryRule) {
  const Quirks& engine = engines()[GetParam()];
  const auto database = engine.create();
  create_table(engine, *database, "t", {{"id", Type::integer}}, {{"1"}});
  const SystemClock clock;
  const auto endpoint = make_endpoint(database->connection(), clock);
  const auto table = endpoint->describe("t", {});  // An engine learns from it which server it has.
  const std::vector<ProbeType> types = endpoint->engine().probe_types();
  ASSERT_EQ(types.empty(), !engine.hashes_itself);
  if (types.empty()) return;
  EXPECT_EQ(first_fault(endpoint, table->dialect, types, HashScheme::sha256, {}), std::nullopt);
  if (table->dialect->transcripts() != nullptr) {
    EXPECT_TRUE(transcribes_rightly(endpoint, table->dialect, types, {}));
  }
}

INSTANTIATE_TEST_SUITE_P(Engines, Dialects, testing::Range(std::size_t{0}, engines().size()),
                         [](const auto& chosen) { return engines()[chosen.param].name; });

}  // namespace
}  // namespace driftd
