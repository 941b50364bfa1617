#include "core/plan/pairing.h"

#include <algorithm>

namespace driftd {
namespace {

bool is_whole(Kind kind) { return kind == Kind::integer || kind == Kind::boolean; }
bool is_float(Kind kind) { return kind == Kind::float32 || kind == Kind::float64; }
bool is_spelt(Kind kind) { return kind == Kind::text || kind == Kind::unknown; }

Form form_for(const Column& a, const Column& b) {
  const auto either = [&](Kind kind) { return a.kind == kind || b.kind == kind; };
  const bool whole = is_whole(a.kind) || is_whole(b.kind);
  // Each engine spells the binary elements of an array as text. A JSON column holds a whole array, not an element.
  const bool array = a.array || b.array;
  const auto holds_documents = [&](const Column& column) { return column.kind == Kind::json && column.array == array; };
  if (either(Kind::uuid)) return Form::uuid;
  if (either(Kind::bytes)) return array ? Form::text : Form::bytes;
  if (holds_documents(a) || holds_documents(b)) return Form::json;
  if (either(Kind::timestamp)) return Form::timestamp;
  if (either(Kind::date)) return Form::date;
  if (either(Kind::interval)) return Form::interval;
  if (either(Kind::time)) return Form::time;
  if (whole) return either(Kind::decimal) ? Form::decimal : Form::integer;
  if (either(Kind::float32)) return Form::float32;
  if (either(Kind::float64)) return Form::float64;
  return either(Kind::decimal) ? Form::decimal : Form::text;
}

// Whether the column's own type is the rule's form, or converts to it exactly.
bool has_form(const Column& column, const Rule& rule) {
  if (column.array || rule.array) return false;
  switch (rule.form) {
    case Form::integer:
      return is_whole(column.kind);
    case Form::decimal:
      return is_whole(column.kind) || column.kind == Kind::decimal;
    case Form::float32:
    case Form::float64:
      return is_float(column.kind);
    case Form::text:
      return is_spelt(column.kind);
    case Form::uuid:
      return column.kind == Kind::uuid;
    case Form::bytes:
      return column.kind == Kind::bytes || is_spelt(column.kind);
    case Form::date:
    case Form::timestamp:
      return column.kind == Kind::date || column.kind == Kind::timestamp;
    case Form::time:
      return column.kind == Kind::time;
    case Form::interval:
      return column.kind == Kind::interval;
    case Form::json:
      return false;
  }
  return false;
}

}  // namespace

Rule rule_for(const Column& source, const Column& target, int float_precision, bool key) {
  Rule rule{.form = form_for(source, target),
            .array = source.array || target.array,
            .padded = source.padded || target.padded,
            .booleans = source.kind == Kind::boolean || target.kind == Kind::boolean,
            .stray_floats = rule.form == Form::decimal && !key && (source.loose || target.loose),
            .key = key};
  if (!key && (rule.form == Form::float32 || rule.form == Form::float64 || rule.stray_floats)) {
    rule.float_digits = float_precision;
  }
  if (source.kind == target.kind && source.fraction_digits && target.fraction_digits &&
      source.fraction_digits != target.fraction_digits) {
    rule.fraction_digits = std::min(*source.fraction_digits, *target.fraction_digits);
  }
  return rule;
}

void choose_hashing(Rule& rule, const PerSide<const Column*>& columns, const PerSide<bool>& hashes_itself) {
  const auto any_server = [&](auto&& test) {
    return std::ranges::any_of(kSides, [&](std::size_t side) { return hashes_itself[side] && test(*columns[side]); });
  };
  const bool only_text =
      rule.array || rule.form == Form::time || rule.form == Form::interval || rule.form == Form::json;
  const bool spelt = only_text || any_server([&](const Column& column) { return !has_form(column, rule); });
  rule.hashed_as = spelt && rule.form != Form::bytes ? Form::text : rule.form;
  rule.hashed_raw = rule.form == Form::json && !rule.array && !rule.key && !columns[kSource]->normalised &&
                    !columns[kTarget]->normalised && any_server([](const Column&) { return true; });
}

bool hashes_exactly(const PlannedColumn& planned) {
  const auto& [column, rule] = planned;
  if (rule.form == Form::uuid && !rule.array && column.kind == Kind::text) return true;
  // A float that is hashed as text, because the other side is no float, has no one spelling on every engine.
  return has_form(column, rule) && !is_float(column.kind);
}

bool keeps_values_apart(const PlannedColumn& planned) {
  const auto& [column, rule] = planned;
  if (!has_form(column, rule)) return false;
  if (column.loose && column.kind != Kind::integer && column.kind != Kind::text) return false;
  if (column.loose && rule.booleans) return false;
  if (rule.form == Form::text) return column.padded || !rule.padded;
  if (rule.form == Form::float32) return column.kind == Kind::float32;
  if (rule.form == Form::time && column.zoned) return false;
  return column.fraction_digits.value_or(0) <= rule.fraction_digits;
}

}  // namespace driftd
