#include "core/values/rule.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/values/nested.h"
#include "core/values/number.h"
#include "core/values/text.h"

namespace driftd {
namespace {

constexpr char kStrayFloat = '~';
constexpr std::size_t kUuidLength = 36;
constexpr std::array<std::size_t, 4> kUuidHyphens{8, 13, 18, 23};

// The value in its own terms, whatever the rule.
void append_plain(const Value& value, std::string& out) {
  if (const auto* text = std::get_if<Text>(&value)) {
    out += text->data;
  } else if (const auto* bytes = std::get_if<Bytes>(&value)) {
    out += bytes->data;
  } else if (const auto* moment = std::get_if<Moment>(&value)) {
    append_timestamp(*moment, false, out);
  } else if (const auto number = to_decimal(value)) {
    append_decimal(*number, out);
  }
}

bool append_exact(const Rule& rule, const Value& value, std::string& out) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    out += fmt::format_int(*integer).c_str();
    return true;
  }
  if (const auto number = to_decimal(value)) {
    append_decimal(*number, out);
    if (rule.stray_floats && std::holds_alternative<double>(value)) out += kStrayFloat;
    return true;
  }
  const auto* text = std::get_if<Text>(&value);
  const auto truth = rule.booleans && text != nullptr ? parse_boolean_word(text->data) : std::nullopt;
  if (truth) out += *truth ? '1' : '0';
  return truth.has_value();
}

bool append_approximate(const Rule& rule, const Value& value, std::string& out) {
  const bool single = rule.form == Form::float32;
  const auto number = to_float(value, single);
  if (number) append_float(*number, single, out);
  return number.has_value();
}

bool append_uuid(const Value& value, std::string& out) {
  const auto uuid = to_uuid(value);
  if (!uuid) return false;
  const auto start = out.size();
  append_hex({uuid->data(), uuid->size()}, out);
  for (const std::size_t hyphen : kUuidHyphens) out.insert(start + hyphen, 1, '-');
  return true;
}

std::optional<Moment> moment_of(const Rule& rule, const Value& value) {
  return rule.form == Form::time ? to_time_of_day(value) : to_moment(value);
}

bool append_moment(const Rule& rule, const Value& value, std::string& out) {
  auto moment = moment_of(rule, value);
  if (!moment) return false;
  if (rule.key) moment = truncated(*moment, rule.fraction_digits);
  if (rule.form == Form::time) {
    append_time_of_day(*moment, out);
  } else {
    append_timestamp(*moment, rule.form == Form::date, out);
  }
  return true;
}

// Appends nothing when it returns false.
bool append_in_form(const Rule& rule, const Value& value, std::string& out) {
  std::string plain;
  const auto spelt = [&] {
    if (const auto* text = std::get_if<Text>(&value)) return text->data;
    append_plain(value, plain);
    return std::string_view(plain);
  };
  switch (rule.form) {
    case Form::integer:
    case Form::decimal:
      return append_exact(rule, value, out);
    case Form::float32:
    case Form::float64:
      return append_approximate(rule, value, out);
    case Form::text:
      out += rule.padded ? without_padding(spelt()) : spelt();
      return true;
    case Form::bytes:
      append_hex(spelt(), out);
      return true;
    case Form::uuid:
      return append_uuid(value, out);
    case Form::date:
    case Form::timestamp:
    case Form::time:
      return append_moment(rule, value, out);
    case Form::interval:
      return append_interval(spelt(), out);
    case Form::json:
      return append_json(spelt(), out);
  }
  return false;
}

void append_unparsed(const Value& value, std::string& out) {
  out += kUnparsed;
  append_plain(value, out);
}

bool append_elements(const Rule& rule, const Value& value, std::string& out) {
  const auto* text = std::get_if<Text>(&value);
  auto tokens = text != nullptr ? parse_array(text->data, rule.form == Form::json) : std::nullopt;
  if (!tokens) return false;
  for (ArrayToken& token : *tokens) {
    if (token.type != ArrayToken::Type::element) continue;
    const std::string spelt = std::exchange(token.text, {});
    if (!append_in_form(rule, Text{spelt}, token.text)) append_unparsed(Text{spelt}, token.text);
  }
  append_array(*tokens, out);
  return true;
}

bool same_as_floats(std::string_view a, std::string_view b, bool single, int digits) {
  const auto first = to_float(Text{a}, single);
  const auto second = to_float(Text{b}, single);
  return first && second && round_to_digits(*first, digits) == round_to_digits(*second, digits);
}

bool same_scalar(const Rule& rule, std::string_view a, std::string_view b) {
  if (a == b) return true;
  if (rule.form == Form::float32 || rule.form == Form::float64) {
    return same_as_floats(a, b, rule.form == Form::float32, rule.float_digits);
  }
  if (rule.stray_floats) {
    const auto unmarked = [](std::string_view text) { return text.substr(0, text.find(kStrayFloat)); };
    const bool any_float = a.ends_with(kStrayFloat) || b.ends_with(kStrayFloat);
    if (!any_float || a.starts_with(kUnparsed) || b.starts_with(kUnparsed)) return false;
    // A whole number meets a float exactly.
    const auto whole = [](std::string_view text) { return text.find_first_of(".~") == std::string_view::npos; };
    return unmarked(a) == unmarked(b) ||
           (!whole(a) && !whole(b) && same_as_floats(unmarked(a), unmarked(b), false, rule.float_digits));
  }
  if (rule.fraction_digits == kMaxFractionDigits) return false;
  const auto first = moment_of(rule, Text{a});
  const auto second = moment_of(rule, Text{b});
  return first && second && same_at_precision(*first, *second, rule.fraction_digits);
}

}  // namespace

std::optional<Uuid> to_uuid(const Value& value) {
  Uuid uuid{};
  if (const auto* bytes = std::get_if<Bytes>(&value); bytes != nullptr && bytes->data.size() == uuid.size()) {
    std::ranges::copy(bytes->data, uuid.begin());
    return uuid;
  }
  const auto* text = std::get_if<Text>(&value);
  const auto spelt = text != nullptr ? without_padding(text->data) : std::string_view();
  const auto is_hyphen = [&](std::size_t at) { return spelt[at] == '-'; };
  if (spelt.size() != kUuidLength || !std::ranges::all_of(kUuidHyphens, is_hyphen)) return std::nullopt;
  constexpr std::array<std::uint8_t, 16> kPairs{0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34};
  for (std::size_t index = 0; index < uuid.size(); ++index) {
    const int byte = hex_pair(spelt[kPairs[index]], spelt[kPairs[index] + 1U]);
    if (byte < 0) return std::nullopt;
    uuid[index] = static_cast<char>(byte);
  }
  return uuid;
}

void append_canonical(const Rule& rule, const Value& value, std::string& out) {
  if (!(rule.array ? append_elements(rule, value, out) : append_in_form(rule, value, out))) append_unparsed(value, out);
}

bool is_tolerant(const Rule& rule) {
  return !rule.key && (rule.stray_floats || rule.fraction_digits < kMaxFractionDigits || rule.float_digits < 17);
}

bool same_value(const Rule& rule, std::string_view a, std::string_view b) {
  if (a == b) return true;
  if (!is_tolerant(rule)) return false;
  if (!rule.array) return same_scalar(rule, a, b);
  const auto first = parse_array(a, false);
  const auto second = parse_array(b, false);
  return first && second && std::ranges::equal(*first, *second, [&](const ArrayToken& x, const ArrayToken& y) {
           return x.type == y.type && same_scalar(rule, x.text, y.text);
         });
}

}  // namespace driftd
