#pragma once

#include <gtest/gtest.h>

#include <tuple>

#include "tests/conformance/engines.h"

namespace driftd {

// A suite that runs on every ordered pair of engines.
class EnginePair : public testing::TestWithParam<std::tuple<std::size_t, std::size_t>> {
 public:
  static auto all() {
    const auto each = testing::Range(std::size_t{0}, engines().size());
    return testing::Combine(each, each);
  }
  static std::string name(const testing::TestParamInfo<ParamType>& pair) {
    return engines()[std::get<0>(pair.param)].name + "_to_" + engines()[std::get<1>(pair.param)].name;
  }

 protected:
  // Text stands in for a type that either engine lacks.
  [[nodiscard]] Type usable(Type type) const {
    return source_engine.types.contains(type) && target_engine.types.contains(type) ? type : Type::text;
  }

  void load(const std::string& table, std::vector<TestColumn> columns, const Rows& source_rows, const Rows& target_rows,
            const std::string& source_constraints = "") {
    for (TestColumn& column : columns) column.type = usable(column.type);
    create_table(source_engine, *source, table, columns, source_rows, source_constraints);
    create_table(target_engine, *target, table, columns, target_rows);
  }

  [[nodiscard]] CheckResult run(const ComparisonSpec& spec, const CheckOptions& options = {}) const {
    return check(source->connection(), target->connection(), spec, options);
  }

  const Quirks& source_engine = engines()[std::get<0>(GetParam())];
  const Quirks& target_engine = engines()[std::get<1>(GetParam())];
  std::unique_ptr<Scratch> source = source_engine.create();
  std::unique_ptr<Scratch> target = target_engine.create();
};

}  // namespace driftd
