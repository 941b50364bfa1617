#include "connectors/repair/conversion.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "connectors/repair/spelling.h"
#include "core/values/number.h"
#include "core/values/text.h"
#include "core/values/zone.h"

namespace driftd::repair {
namespace {

bool is_float(Kind kind) { return kind == Kind::float32 || kind == Kind::float64; }
bool is_number(Form form) {
  return form == Form::integer || form == Form::decimal || form == Form::float32 || form == Form::float64;
}

class Conversion {
 public:
  Conversion(const Context& context, std::size_t column, Texts& texts)
      : context_(context),
        from_(context.plan.sides[kSource].columns[column].column),
        to_(context.plan.sides[kTarget].columns[column].column),
        rule_(context.plan.sides[kSource].columns[column].rule),
        texts_(texts) {
    rule_.key = rule_.stray_floats = rule_.stray_numbers = rule_.stray_bytes = false;
  }

  Value operator()(const Value& value) {
    const bool spelt = std::holds_alternative<Text>(value);
    if (is_null(value) || (from_.loose && to_.loose && shift_of(value) == nullptr)) return value;
    const bool alike = from_.type == to_.type && !from_.loose && !to_.loose;
    if (alike && spelt && !rule_.padded && shift_of(value) == nullptr) return value;
    std::string canonical;
    append_canonical(rule_, value, canonical);
    if (rule_.form != Form::text && canonical.starts_with(kUnparsed)) return value;
    if (rule_.array) return to_.array ? text(canonical) : json_array(canonical, value);
    if (is_number(rule_.form)) return number(canonical, value);
    switch (rule_.form) {
      case Form::uuid:
      case Form::bytes:
        return binary(canonical);
      case Form::date:
      case Form::timestamp:
        return timestamp(value);
      case Form::time:
        return time_of_day(value);
      case Form::json:
        return spelt ? value : text(canonical);
      default:
        return text(canonical);
    }
  }

 private:
  Value text(std::string_view spelt) { return Text{texts_.keep(spelt)}; }

  [[nodiscard]] std::string truth_or(const std::string& number) const {
    if (!rule_.booleans || (number != "0" && number != "1")) return number;
    return number == "1" ? "true" : "false";
  }

  Value number(const std::string& canonical, const Value& value) {
    const auto integer = parse_integer(canonical);
    const bool floats = rule_.form == Form::float32 || rule_.form == Form::float64;
    if (to_.bits && integer) return text(fmt::format("{:0{}b}", *integer, bit_width()));
    if (to_.kind == Kind::text || to_.kind == Kind::json || to_.kind == Kind::unknown) {
      const bool keeps_scale = from_.kind == Kind::decimal && !from_.loose && std::holds_alternative<Text>(value);
      return keeps_scale ? value : text(truth_or(canonical));
    }
    if (integer && !floats && !is_float(to_.kind)) return *integer;
    // SQLite makes a float of any other number, unless the column has no type.
    const bool keeps_digits = to_.kind == Kind::untyped || to_.kind == Kind::bytes;
    if (is_float(to_.kind) || (to_.loose && (floats || !keeps_digits))) {
      const bool single = to_.kind == Kind::float32;
      if (const auto real = to_float(rule_.booleans || from_.bits ? Text{canonical} : value, single)) return *real;
    }
    return text(canonical);
  }

  [[nodiscard]] int bit_width() const {
    const auto open = to_.type.find('(');
    return open == std::string::npos ? 1 : std::stoi(to_.type.substr(open + 1));
  }

  Value binary(std::string canonical) {
    if (rule_.form == Form::uuid && to_.kind != Kind::bytes) return text(canonical);
    std::erase(canonical, '-');
    std::string bytes;
    std::ignore = append_unhex(canonical, bytes);
    return to_.kind == Kind::bytes || (to_.loose && to_.kind != Kind::text) ? Bytes{texts_.keep(bytes)} : text(bytes);
  }

  [[nodiscard]] bool is_instant(const Value& value) const { return from_.zoned || has_offset(value); }
  [[nodiscard]] std::string zone_of(std::size_t side) const { return context_.reader(side).info().timezone; }

  // Directly, since the clock on which the pair is compared may show two instants alike.
  [[nodiscard]] const ZoneShift* shift_of(const Value& value) const {
    if (rule_.form != Form::timestamp || rule_.array || from_.kind == Kind::date || to_.kind == Kind::date)
      return nullptr;
    return ZoneShift::between(is_instant(value) ? "" : zone_of(kSource), to_.zoned ? "" : zone_of(kTarget));
  }

  [[nodiscard]] Moment cut(Moment moment) const {
    return to_.loose ? moment : truncated(moment, to_.fraction_digits.value_or(kMaxFractionDigits));
  }

  Value timestamp(const Value& value) {
    Moment moment = to_moment(value).value();
    const ZoneShift* shift = shift_of(value);
    if (shift != nullptr) moment = (*shift)(moment);
    std::string spelt;
    append_timestamp(cut(moment), to_.kind == Kind::date || rule_.form == Form::date, spelt);
    const bool holds_text = to_.loose || to_.kind == Kind::text;
    if (holds_text && is_instant(value) && shift == nullptr && spelt.find(':') != std::string::npos &&
        is_digit(spelt.back())) {
      spelt += "+00:00";
    }
    return text(spelt);
  }

  Value time_of_day(const Value& value) {
    std::string spelt;
    append_time_of_day(cut(to_time_of_day(value).value()), spelt);
    return text(spelt);
  }

  [[nodiscard]] std::string json_element(const std::string& element) const {
    const auto number = is_number(rule_.form) ? parse_decimal(element) : std::nullopt;
    if (rule_.form == Form::json || (number && number->kind == Decimal::Class::finite)) return truth_or(element);
    return nlohmann::json(element).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }

  Value json_array(const std::string& canonical, const Value& value) {
    const auto tokens = parse_array(canonical, false);
    return tokens ? text(bracketed(*tokens, [&](const std::string& element) { return json_element(element); })) : value;
  }

  const Context& context_;
  const Column& from_;
  const Column& to_;
  Rule rule_;
  Texts& texts_;
};

}  // namespace

Value converted(const Context& context, std::size_t column, const Value& value, Texts& texts) {
  return Conversion(context, column, texts)(value);
}

}  // namespace driftd::repair
