#include "connectors/sql/local_time.h"

#include <fmt/format.h>

#include "connectors/sql/conditions.h"
#include "core/values/zone.h"

namespace driftd {
namespace {

std::string before(const Dialect& dialect, const Column& column, std::int64_t seconds) {
  return fmt::format("{} < {}", column.expression, timestamp_constant(dialect, column, {seconds, 0}));
}

std::string within(const Dialect& dialect, const Column& column, std::int64_t begin, std::int64_t end) {
  return fmt::format("NOT ({}) AND {}", before(dialect, column, begin), before(dialect, column, end));
}

// A search in two levels: parsers limit the depth of nesting.
std::string seconds_of_steps(const Dialect& dialect, const Column& column, std::span<const ZoneShift::Step> steps) {
  constexpr std::size_t kStepsPerGroup = 12;
  const auto choose = [&](std::span<const ZoneShift::Step> among, std::size_t stride, const auto& result_of) {
    std::string cases;
    for (; among.size() > stride; among = among.subspan(stride))
      cases +=
          fmt::format(" WHEN {} THEN {}", before(dialect, column, among[stride].begin), result_of(among.first(stride)));
    return cases.empty() ? result_of(among) : fmt::format("CASE{} ELSE {} END", cases, result_of(among));
  };
  return choose(steps, kStepsPerGroup, [&](std::span<const ZoneShift::Step> group) {
    return choose(group, 1, [](std::span<const ZoneShift::Step> one) { return std::to_string(one.front().seconds); });
  });
}

}  // namespace

PlannedColumn with_shift(const Dialect& dialect, PlannedColumn planned) {
  if (planned.rule.origin.shift == nullptr) return planned;
  Column& column = planned.column;
  const std::string seconds =
      fmt::format("({})", seconds_of_steps(dialect, column, planned.rule.origin.shift->steps()));
  column.expression = fmt::format("(CASE WHEN {} THEN {} ELSE {} END)",
                                  within(dialect, column, ZoneShift::kFirstListed, ZoneShift::kEndOfListed),
                                  dialect.hashes()->plus_seconds(column.expression, seconds), column.expression);
  return planned;
}

std::string misses_shift(const Dialect& dialect, const PlannedColumn& planned) {
  return fmt::format("({}) OR ({})", within(dialect, planned.column, ZoneShift::kFirstMoved, ZoneShift::kFirstListed),
                     within(dialect, planned.column, ZoneShift::kEndOfListed, ZoneShift::kEndOfMoved));
}

}  // namespace driftd
