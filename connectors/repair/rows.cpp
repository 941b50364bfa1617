#include "connectors/repair/rows.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/scan/normaliser.h"
#include "core/scan/row_join.h"
#include "core/scan/scoped_read.h"

namespace driftd::repair {

Value Texts::copy_of(const Value& value) {
  if (const auto* text = std::get_if<Text>(&value)) return Text{keep(text->data)};
  if (const auto* bytes = std::get_if<Bytes>(&value)) return Bytes{keep(bytes->data)};
  return value;
}

RowsByKey read_by_key(const Context& context, std::size_t side, const SidePlan& plan, const std::vector<Key>& keys,
                      Texts& texts) {
  constexpr std::size_t kKeysPerRead = 20'000;
  RowsByKey rows;
  Normaliser normalise(plan, false);
  const Hashing unused;
  Key key;
  for (std::span rest(keys); !rest.empty();) {
    const auto batch = rest.first(std::min(rest.size(), kKeysPerRead));
    rest = rest.subspan(batch.size());
    RowsByKey found;
    for (const Key& wanted : batch) found.try_emplace(wanted);
    const Scope scope{.keys = std::vector(batch.begin(), batch.end())};
    context.reader(side).rows({plan, unused, scope, std::nullopt, context.stop}, Projection::values,
                              [&](const Row& row) {
                                pack_key(plan, normalise(row, plan.key_size), key);
                                const auto entry = found.find(key);
                                if (entry == found.end()) return;
                                Values& values = entry->second.emplace_back();
                                for (const Value& value : row.values) values.push_back(texts.copy_of(value));
                              });
    rows.merge(found);
  }
  return rows;
}

std::vector<std::optional<std::string>> canonical_texts(const SidePlan& plan, const Values& row) {
  Normaliser normalise(plan, false);
  const auto values = normalise({row}, plan.columns.size()).values;
  std::vector<std::optional<std::string>> texts(values.size());
  for (std::size_t column = 0; column < values.size(); ++column) {
    if (!is_null(values[column])) append_canonical(plan.columns[column].rule, values[column], texts[column].emplace());
  }
  return texts;
}

std::vector<std::size_t> unequal_columns(const Plan& plan, const Values& source, const Values& target) {
  const PerSide<std::vector<std::optional<std::string>>> texts{canonical_texts(plan.sides[kSource], source),
                                                               canonical_texts(plan.sides[kTarget], target)};
  std::vector<std::size_t> unequal;
  PerSide<std::string> cells;
  for (std::size_t column = 0; column < texts[kSource].size(); ++column) {
    if (column >= plan.sides[kSource].key_size) {
      for (const std::size_t side : kSides) pack_cell(texts[side][column], cells[side]);
    } else if (texts[kSource][column] != texts[kTarget][column]) {
      unequal.push_back(column);
    }
  }
  for_each_changed_column(plan, {.cells = {cells[kSource], cells[kTarget]}},
                          [&](std::size_t column, auto...) { unequal.push_back(column); });
  return unequal;
}

std::string key_text(std::string_view key) {
  std::vector<std::string> parts;
  while (!key.empty()) {
    const Cell cell = unpack_cell(key);
    const bool digits = cell && !cell->empty() && cell->find_first_not_of("-0123456789") == std::string_view::npos;
    parts.push_back(!cell || digits ? std::string(cell.value_or("NULL")) : fmt::format("{:?}", *cell));
  }
  return fmt::format("[{}]", fmt::join(parts, ", "));
}

}  // namespace driftd::repair
