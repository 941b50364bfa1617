#include "core/scan/normaliser.h"

#include "core/plan/pairing.h"
#include "core/values/text.h"
#include "core/values/zone.h"

namespace driftd {
namespace {

Value shifted(const Origin& origin, const Value& value) {
  const ZoneShift* shift =
      origin.shift != origin.offset_shift && has_offset(value) ? origin.offset_shift : origin.shift;
  const auto time = shift != nullptr ? to_moment(value) : std::nullopt;
  return time ? Value((*shift)(*time)) : value;
}

// CHAR(n) pads an empty text too.
Value unpadded(const Rule& rule, const Value& value) {
  const auto* text = std::get_if<Text>(&value);
  return text != nullptr && rule.padded ? Value(Text{without_padding(text->data)}) : value;
}

}  // namespace

Normaliser::Normaliser(const SidePlan& plan, bool for_checksums) : plan_(plan) {
  for (std::size_t position = 0; position < plan.columns.size(); ++position) {
    const Rule& rule = plan.columns[position].rule;
    const bool tidies = is_tidied(plan.columns[position]) && (rule.key || rule.hashed_tidied || !for_checksums);
    if (tidies || rule.origin.shift != nullptr || rule.origin.offset_shift != nullptr)
      columns_.push_back({position, tidies});
  }
}

Row Normaliser::operator()(const Row& row, std::size_t count) {
  const auto delivered = row.values.first(count);
  values_.assign(delivered.begin(), delivered.end());
  for (auto& [position, tidies, scratch] : columns_) {
    if (position >= count) break;
    const Rule& rule = plan_.columns[position].rule;
    Value& value = values_[position];
    if (tidies) value = tidied(rule.tolerance, unpadded(rule, value), scratch);
    value = shifted(rule.origin, value);
  }
  return {values_, row.watermark, row.version};
}

}  // namespace driftd
