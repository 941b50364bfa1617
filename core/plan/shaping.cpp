#include "core/plan/shaping.h"

#include <fmt/format.h>

#include "core/error.h"
#include "core/values/zone.h"

namespace driftd {
namespace {

bool has_fractions(Form form) { return form == Form::decimal || form == Form::float32 || form == Form::float64; }
bool is_temporal(Form form) { return form == Form::timestamp || form == Form::time || form == Form::date; }

}  // namespace

Tolerance fitted(Tolerance tolerance, const Rule& rule) {
  if (rule.key || !has_fractions(rule.form)) tolerance.absolute = tolerance.relative = 0;
  if (rule.key || !is_temporal(rule.form)) tolerance.time = {};
  if (rule.array || rule.form != Form::text) tolerance.ignore_case = false;
  if (rule.array || rule.form == Form::bytes) tolerance.trim = tolerance.empty_is_null = false;
  return tolerance;
}

void require_fit(const Tolerance& tolerance, const PlannedColumn& planned, bool multiset) {
  const auto& [column, rule] = planned;
  const auto refuse = [&](std::string_view reason) {
    throw Error(ErrorKind::schema, fmt::format("tolerance of '{}' ({}): {}", column.name, column.type, reason));
  };
  if (rule.key && (tolerance.of_numbers() || tolerance.of_times())) {
    refuse(multiset ? "rows without a key are matched exactly; set primary_key, or round the column in an expression"
                    : "a key is matched exactly; round it in an expression instead");
  }
  const bool text = rule.form == Form::text;
  if (tolerance.of_numbers() && !text && !has_fractions(rule.form) && (rule.form != Form::integer || rule.booleans))
    refuse("absolute and relative are for numbers");
  if (tolerance.of_times() && !text && !is_temporal(rule.form)) refuse("time is for dates, times and timestamps");
  const Tolerance fit = fitted(tolerance, rule);
  if (fit.ignore_case != tolerance.ignore_case || fit.trim != tolerance.trim ||
      fit.empty_is_null != tolerance.empty_is_null) {
    refuse("ignore_case, trim and empty_is_null are for text");
  }
}

void set_time_zones(PlannedColumn& source, PlannedColumn& target, const PerSide<const TableInfo*>& tables) {
  const PerSide<PlannedColumn*> pair{&source, &target};
  if (source.rule.form != Form::timestamp || source.rule.array) return;
  if (source.column.kind == Kind::date || target.column.kind == Kind::date) return;
  PerSide<std::string> zones;
  for (const std::size_t side : kSides) {
    if (!pair[side]->column.zoned) zones[side] = tables[side]->timezone;
  }
  const std::string& local = zones[ZoneShift::between("", zones[kSource]) != nullptr ? kSource : kTarget];
  for (const std::size_t side : kSides) {
    auto& [column, rule] = *pair[side];
    rule.origin.shift = ZoneShift::between(zones[side], local);
    const bool spelt = column.loose || column.kind != Kind::timestamp;
    rule.origin.offset_shift = spelt ? ZoneShift::between("", local) : rule.origin.shift;
    if (rule.origin.shift != nullptr) source.rule.shift = target.rule.shift = rule.origin.shift;
  }
}

}  // namespace driftd
