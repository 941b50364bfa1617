#include "config/gates.h"

#include <cmath>
#include <limits>
#include <string>

#include "config/text.h"

namespace driftd::config {
namespace {

double read_percent(const Value& value) {
  const std::string text = value.text();
  const auto [number, after_sign] = cut(trimmed(text), '%');
  const auto percent = parse_decimal(trimmed(number));
  if (!percent || *percent < 0 || *percent > 100 || !after_sign.value_or("").empty())
    value.fail_expecting("a percentage from 0 to 100, such as 0.5%");
  return *percent;
}

std::size_t read_rows(const Value& value) { return value.count(0, std::numeric_limits<int>::max()); }

Threshold read_limits(Section& section) {
  Threshold threshold;
  if (const auto v = section.find("rows")) threshold.rows = read_rows(*v);
  if (const auto v = section.find("percent")) threshold.percent = read_percent(*v);
  section.refuse_unknown_keys();
  return threshold;
}

Threshold read_threshold(const Value& value) {
  if (value.is(Node::Kind::mapping)) {
    Section section(value);
    return read_limits(section);
  }
  const std::string text = value.text();
  if (trimmed(text).ends_with('%')) return {.percent = read_percent(value)};
  if (const auto rows = parse_decimal(trimmed(text)); !rows || *rows != std::floor(*rows))
    value.fail_expecting("a number of rows such as 10, or a percentage such as 0.5%");
  return {.rows = read_rows(value)};
}

void read_thresholds(const Value& value, Gates& gates) {
  if (!value.is(Node::Kind::mapping)) {
    gates.table = read_threshold(value);
    return;
  }
  Section section(value);
  if (const auto columns = section.find("columns")) {
    for (const Value& member : columns->members()) gates.columns[member.key()] = read_threshold(member);
  }
  gates.table = read_limits(section);
}

}  // namespace

void read_gates(Section& section, ComparisonSpec& spec) {
  if (const auto v = section.find("thresholds")) read_thresholds(*v, spec.gates);
  if (const auto v = section.find("expected_changes"); v && !v->is_blank()) spec.gates.expected_changes = v->texts();
}

}  // namespace driftd::config
