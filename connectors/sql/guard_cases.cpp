#include "connectors/sql/guard_cases.h"

#include "core/plan/pairing.h"

namespace driftd {
namespace {

// Cut to the column's precision. None is a tie in rounding, which engines may break either way.
std::vector<std::string> temporal_samples(const Column& column) {
  const bool time = column.kind == Kind::time;
  std::vector<std::string> samples;
  for (const char* text : {"2024-02-29 13:02:03.456789123", "1969-12-31 23:59:58.999901", "2000-01-01 00:00:00",
                           "0987-06-05 04:30:20.1", "2024-02-29 13:02:03.456", "9999-10-20 10:00:10.000001"}) {
    Moment moment = truncated(to_moment(Text{text}).value(), column.fraction_digits.value_or(0));
    const std::int64_t midnight = floor_divide(moment.seconds, kSecondsPerDay) * kSecondsPerDay;
    if (column.kind == Kind::date) moment = {midnight, 0};
    if (time) {
      append_time_of_day({moment.seconds - midnight, moment.nanos}, samples.emplace_back());
    } else {
      append_timestamp(moment, column.kind == Kind::date, samples.emplace_back());
    }
  }
  return samples;
}

std::vector<Column> coarser_than(const Column& column) {
  std::vector<Column> coarser;
  for (const int digits : {0, 3}) {
    if (digits >= column.fraction_digits.value_or(0)) continue;
    for (const bool rounds : {false, true})
      coarser.push_back({.kind = column.kind, .rounds = rounds, .fraction_digits = digits});
  }
  return coarser;
}

std::vector<Column> counterparts_of(const Column& column) {
  const Column text{.kind = Kind::text};
  if (column.array) return {};
  switch (column.kind) {
    case Kind::boolean:
    case Kind::integer:
      return {text, {.kind = Kind::decimal}};
    case Kind::decimal:
      return {text, {.kind = Kind::float64}};
    case Kind::float32:
    case Kind::float64:
      return {text, {.kind = Kind::float32}, {.kind = Kind::decimal}, {.kind = Kind::integer}};
    case Kind::text:
      return {{.kind = Kind::text, .padded = true}, {.kind = Kind::uuid}, {.kind = Kind::bytes}, {.kind = Kind::json}};
    case Kind::date:
      return {text, {.kind = Kind::timestamp, .fraction_digits = 6}};
    case Kind::timestamp:
    case Kind::time: {
      std::vector<Column> others = coarser_than(column);
      others.push_back(text);
      return others;
    }
    default:
      return {text};
  }
}

}  // namespace

std::vector<std::string> samples_for(const Column& column) {
  if (column.array) return {};
  if (column.whole) return {"0", "100", "9223372036854775807"};
  switch (column.kind) {
    case Kind::boolean:
      return {"0", "1"};
    case Kind::integer:
      return {"0", "1", "-1", "100", "4294967297", "9223372036854775807", "-9223372036854775808"};
    case Kind::decimal:
      return {"0", "100", "1.5", "-1.5", "-0.25", "0.000000001", "123456789012345678901.123456789"};
    case Kind::float32:
      return {"0", "0.1", "-1.5", "1", "1.0000001", "16777215", "16777214", "1e-10"};
    case Kind::float64:
      return {"0", "0.3", "0.30000000000000004", "-1.5", "9007199254740991", "9007199254740990", "1e-10", "1e+100"};
    case Kind::text:
      return {"",
              "a",
              "A",
              "a  ",
              " a\t",
              "\\N",
              "'longer' | than \\ 12 bytes",
              "é😀",
              "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"};
    case Kind::uuid:
      return {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "00000000-0000-0000-0000-000000000001"};
    case Kind::bytes:
      return {"", "00", "0000", "00ff80", "5c7c20", "000102030405060708090a0b0c0d0e0f10"};
    case Kind::date:
    case Kind::timestamp:
    case Kind::time:
      return temporal_samples(column);
    default:
      return {};
  }
}

std::vector<PlannedColumn> pairings_of(const Column& column) {
  std::vector<Column> others = counterparts_of(column);
  others.insert(others.begin(), column);
  std::vector<PlannedColumn> pairings;
  for (const Column& other : others) {
    Rule rule = rule_for(column, other, Rule{}.float_digits, false);
    choose_hashing(rule, {&column, &other}, {true, true});
    rule.origin = origin_of(rule, column, other);
    pairings.push_back({column, rule});
  }
  return pairings;
}

}  // namespace driftd
