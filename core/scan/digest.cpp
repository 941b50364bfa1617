#include "core/scan/digest.h"

namespace driftd {
namespace {

// Equal bits must mean equal values, and equal values should seldom have other bits.
bool are_stored_alike(const PlannedColumn& source, const PlannedColumn& target) {
  const Rule& rule = source.rule;
  const auto is_as_stored = [](const Origin& origin) {
    return origin.shift == nullptr && origin.offset_shift == nullptr;
  };
  const bool one_spelling = !rule.array && rule.form != Form::json && rule.form != Form::interval &&
                            (rule.form != Form::time || !source.column.zoned) && !rule.tolerance.of_texts();
  return !rule.key && one_spelling && source.column.kind == target.column.kind &&
         source.column.array == target.column.array && source.column.zoned == target.column.zoned &&
         source.column.fraction_digits == target.column.fraction_digits &&
         source.column.expression_type == target.column.expression_type && is_as_stored(rule.origin) &&
         is_as_stored(target.rule.origin);
}

}  // namespace

PerSide<SidePlan> plans_for_checksums(const Context& context, const Hashing& hashing) {
  const PerSide<SidePlan>& whole = context.plan.sides;
  if (!hashing.only_here || hashing.scheme != HashScheme::native) return whole;
  PerSide<SidePlan> plans = whole;
  for (const std::size_t side : kSides) {
    plans[side].columns.clear();
    std::vector<Column> alike;
    for (std::size_t index = 0; index < whole[side].columns.size(); ++index) {
      const PlannedColumn& planned = whole[side].columns[index];
      if (are_stored_alike(whole[kSource].columns[index], whole[kTarget].columns[index])) {
        alike.push_back(planned.column);
      } else {
        plans[side].columns.push_back(planned);
      }
    }
    const auto digest = alike.empty() ? std::nullopt : context.reader(side).digest_of(alike, hashing.seed);
    if (!digest) return whole;
    plans[side].columns.push_back({*digest, {.form = Form::integer, .hashed_as = Form::integer}});
  }
  return plans;
}

}  // namespace driftd
