#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "tests/conformance/engine_pair.h"
#include "tests/conformance/random_tables.h"

namespace driftd {
namespace {

constexpr std::array kKeyTypes{Type::integer, Type::big_decimal, Type::text,      Type::collated_text, Type::uuid,
                               Type::bytes,   Type::date,        Type::timestamp, Type::money};
constexpr std::array kAllTypes{Type::integer, Type::big_decimal, Type::money,    Type::real, Type::boolean,
                               Type::text,    Type::uuid,        Type::bytes,    Type::date, Type::timestamp,
                               Type::instant, Type::time,        Type::interval, Type::json, Type::collated_text};
constexpr std::array kSchemes{HashScheme::native, HashScheme::md5, HashScheme::sha256};

// A random table, a copy with random faults, and the report that they must give.
class Planted {
 public:
  Planted(std::uint64_t seed, Type first_key)
      : random_(seed), key_size_(1 + (random_.below(3) / 2) + (random_.below(6) / 5)) {
    for (std::size_t index = 0; index < key_size_; ++index) {
      columns.push_back({fmt::format("k \"{}", index), index == 0 ? first_key : random_.one_of(kKeyTypes)});
      spec.primary_key.push_back(columns.back().name);
    }
    for (auto count = 1 + random_.below(5); count > 0; --count)
      columns.push_back({fmt::format("V'{}", count), random_.one_of(kAllTypes)});
    const auto one_in = random_.one_of(std::array{5U, 20U, 100U});
    for (auto count = 40 + random_.below(160); count > 0; --count) add_row(random_.below(one_in));
    std::ranges::reverse(target);
    std::ranges::sort(expected);
    spec.source_table = spec.target_table = spec.name = fmt::format("Table {}", seed);
    spec.leaf_size = random_.one_of(std::array{1U, 3U, 5000U});
    spec.segment_fanout = 2 + random_.below(20);
    spec.hash = random_.one_of(kSchemes);
    spec.recheck = RecheckSpec{{}, static_cast<int>(random_.below(2))};
  }

  std::vector<TestColumn> columns;
  Rows source;
  Rows target;
  std::vector<std::string> expected;
  ComparisonSpec spec;

 private:
  void add_row(std::uint64_t fault) {
    std::vector<Spelt> row;
    std::vector<std::string> key;
    for (const TestColumn& column : columns) {
      row.push_back(random_.nullable(column.type));
      if (key.size() < key_size_) key.push_back(row.back().value_or("NULL"));
    }
    if (!keys_.insert(key).second) return;
    auto copy = row;
    if (fault == 2) {
      const auto index = key_size_ + random_.below(columns.size() - key_size_);
      while (copy[index] == row[index]) copy[index] = random_.nullable(columns[index].type);
    }
    const auto repeats = fault == 3 ? 1 + random_.below(3) : 0;  // One bit for each side.
    source.insert(source.end(), fault == 1 ? 0 : 1 + (repeats & 1U), row);
    target.insert(target.end(), fault == 0 ? 0 : 1 + (repeats >> 1U), copy);
    if (fault < kDriftKinds.size())
      expected.push_back(fmt::format("{} {}", name_of(kDriftKinds[fault]), fmt::join(key, ",")));
  }

  RandomValues random_;
  std::size_t key_size_;
  std::set<std::vector<std::string>> keys_;
};

using Property = EnginePair;

TEST_P(Property, ReportsExactlyThePlantedDrift) {
  const auto pair = (std::get<0>(GetParam()) * engines().size()) + std::get<1>(GetParam());
  for (std::uint64_t round = 0; round < 2 * kKeyTypes.size(); ++round) {
    const Planted planted((pair * 1000) + round, kKeyTypes[round % kKeyTypes.size()]);
    load(planted.spec.name, planted.columns, planted.source, planted.target);
    const CheckResult result = run(planted.spec, {.seed = round});
    EXPECT_EQ(drift_of(result), planted.expected) << planted.spec.name;
    EXPECT_EQ(result.drift.total(), planted.expected.size());
    EXPECT_EQ(result.state, planted.expected.empty() ? State::in_sync : State::drift);
  }
}

TEST_P(Property, EqualRowsOfOrdinaryTypesHashAlike) {
  RandomValues random(7);
  std::vector<TestColumn> columns{{"id", Type::integer}};
  for (const Type type : kAllTypes) columns.push_back({fmt::format("c{}", columns.size()), type});
  Rows rows;
  for (int id = 0; id < 300; ++id) {
    auto& row = rows.emplace_back(1, std::to_string(id));
    for (const Type type : kAllTypes) row.push_back(random.nullable(type));
  }
  load("t", columns, rows, rows);
  ComparisonSpec spec = comparison_of_t();
  for (const HashScheme scheme : kSchemes) {
    spec.hash = scheme;
    const CheckResult result = run(spec, {.seed = random.below(1U << 30U)});
    EXPECT_EQ(result.state, State::in_sync) << testing::PrintToString(drift_of(result));
    EXPECT_EQ(result.rows_checked, rows.size());
    EXPECT_EQ(result.rows_compared, 0) << "scheme " << static_cast<int>(scheme);
  }
}

INSTANTIATE_TEST_SUITE_P(Engines, Property, EnginePair::all(), EnginePair::name);

}  // namespace
}  // namespace driftd
