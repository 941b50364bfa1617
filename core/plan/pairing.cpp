#include "core/plan/pairing.h"

#include <algorithm>

namespace driftd {
namespace {

bool is_whole(Kind kind) { return kind == Kind::integer || kind == Kind::boolean; }
bool is_float(Kind kind) { return kind == Kind::float32 || kind == Kind::float64; }
bool is_spelt(Kind kind) { return kind == Kind::text || kind == Kind::unknown; }

bool is_integer_type(const Column& column) { return is_whole(column.kind) || column.whole; }

// SQLite's BLOB also stands for no type at all, so a more telling type on the other side prevails.
bool holds_bytes(const Column& column, const Column& other) {
  const bool other_tells = !is_spelt(other.kind) && other.kind != Kind::bytes && other.kind != Kind::untyped;
  return column.kind == Kind::bytes && !(column.loose && other_tells);
}

Form form_for(const Column& a, const Column& b) {
  const auto either = [&](Kind kind) { return a.kind == kind || b.kind == kind; };
  const bool whole = is_integer_type(a) || is_integer_type(b);
  // Each engine spells the binary elements of an array as text. A JSON column holds a whole array, not an element.
  const bool array = a.array || b.array;
  const auto holds_documents = [&](const Column& column) { return column.kind == Kind::json && column.array == array; };
  if (either(Kind::uuid)) return Form::uuid;
  if (holds_bytes(a, b) || holds_bytes(b, a)) return array ? Form::text : Form::bytes;
  if ((holds_documents(a) || holds_documents(b)) && !either(Kind::boolean)) return Form::json;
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

Column read_against(Column column, const Column& other) {
  if (column.json_expression.empty() || other.kind != Kind::json) return column;
  return {.name = column.name,
          .type = column.type,
          .expression = column.json_expression,
          .kind = Kind::json,
          .normalised = true};
}

Rule rule_for(const Column& source, const Column& target, int float_precision, bool key) {
  const auto only_integers = [](const Column& column) { return is_integer_type(column) && !column.loose; };
  Rule rule{.form = form_for(source, target),
            .array = source.array || target.array,
            .padded = source.padded || target.padded,
            .booleans = source.kind == Kind::boolean || target.kind == Kind::boolean,
            .stray_floats = rule.form == Form::decimal && (source.loose || target.loose) && !only_integers(source) &&
                            !only_integers(target),
            .stray_numbers = rule.form == Form::text && !rule.array &&
                             (source.kind == Kind::untyped || target.kind == Kind::untyped),
            .stray_bytes = (source.loose || target.loose) &&
                           (rule.form != Form::bytes || (!is_spelt(source.kind) && !is_spelt(target.kind))),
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

Origin origin_of(const Rule& rule, const Column& column, const Column& other) {
  Origin origin{.array = column.array,
                .document = rule.array && !column.array && column.kind == Kind::json,
                .bits = column.bits && (is_whole(other.kind) || is_float(other.kind) || other.kind == Kind::decimal),
                .shift = rule.origin.shift,
                .offset_shift = rule.origin.offset_shift};
  if (column.array && is_float(column.kind))
    origin.floats = column.kind == Kind::float32 ? Form::float32 : Form::float64;
  if (rule.key) return origin;
  // The coarser side is hashed as it stands, because a loose column does not keep to its precision.
  if (column.fraction_digits.value_or(0) <= rule.fraction_digits) {
    origin.cut = Cut::none;
  } else if (other.rounds) {
    origin.cut = Cut::rounded;
  }
  return origin;
}

void choose_hashing(Rule& rule, const PerSide<const Column*>& columns, const PerSide<bool>& hashes_itself) {
  const auto any_server = [&](auto&& test) {
    return std::ranges::any_of(kSides, [&](std::size_t side) { return hashes_itself[side] && test(*columns[side]); });
  };
  const bool only_text =
      rule.array || rule.form == Form::time || rule.form == Form::interval || rule.form == Form::json;
  const bool spelt =
      only_text || any_server([&](const Column& column) { return !has_form(column, rule) || column.hides_bits; });
  rule.hashed_as = spelt && rule.form != Form::bytes ? Form::text : rule.form;
  rule.hashed_raw = rule.form == Form::json && !rule.array && !rule.key && !columns[kSource]->normalised &&
                    !columns[kTarget]->normalised && any_server([](const Column&) { return true; });
  rule.hashed_tidied = !any_server([](const Column& column) { return is_spelt(column.kind); });
  rule.hashed_like_numeric = !rule.key && any_server([&](const Column& column) {
    return rule.form == Form::json || column.kind == Kind::decimal;
  });
}

bool is_tidied(const PlannedColumn& planned) {
  const auto& [column, rule] = planned;
  return rule.tolerance.of_texts() && (column.loose || is_spelt(column.kind));
}

bool hashes_exactly(const PlannedColumn& planned) {
  const auto& [column, rule] = planned;
  if (rule.form == Form::uuid && !rule.array && column.kind == Kind::text) return true;
  // A float that is hashed as text, because the other side is no float, has no one spelling on every engine.
  return has_form(column, rule) && !is_float(column.kind);
}

bool keeps_values_apart(const PlannedColumn& planned) {
  const auto& [column, rule] = planned;
  if (!has_form(column, rule) || column.unconverted) return false;
  if (is_tidied(planned) || rule.origin.shift != nullptr) return false;
  if (column.loose && column.kind != Kind::integer && column.kind != Kind::text) return false;
  if (column.loose && rule.booleans) return false;
  if (is_spelt(column.kind)) return !rule.padded || (column.padded && !column.loose);
  if (rule.form == Form::float32) return column.kind == Kind::float32;
  if (rule.form == Form::time && column.zoned) return false;
  return column.fraction_digits.value_or(0) <= rule.fraction_digits;
}

}  // namespace driftd
