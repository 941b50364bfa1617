#include "core/scan/row_join.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "core/scan/lookup3.h"
#include "core/scan/scoped_read.h"

namespace driftd {
namespace {

constexpr std::uint64_t kCellsPerPartition = 100'000;
constexpr std::uint64_t kMaxPartitions = 1U << 15U;

void pack_values(const SidePlan& plan, const Row& row, std::string& text, std::string& cells) {
  cells.clear();
  for (std::size_t column = plan.key_size; column < plan.columns.size(); ++column) {
    const Value& value = row.values[column];
    const Rule& rule = plan.columns[column].rule;
    text.clear();
    if (!is_null(value)) append_canonical(rule, value, text);
    if (text.size() > kLongestCell && !is_tolerant(rule)) text = digested(text);
    pack_cell(is_null(value) ? Cell() : Cell(text), cells);
  }
}

std::optional<DriftKind> difference_of(const Plan& plan, const Pairing& pairing) {
  const auto& [source, target] = pairing.sides;
  if (plan.sides[kSource].multiset) {
    if (source.rows == target.rows) return std::nullopt;
    return source.rows > target.rows ? DriftKind::missing : DriftKind::extra;
  }
  if (source.rows > 1 || target.rows > 1) return DriftKind::duplicate;
  if (target.rows == 0) return DriftKind::missing;
  if (source.rows == 0) return DriftKind::extra;
  bool changed = false;
  if (pairing.cells[kSource] != pairing.cells[kTarget]) {
    for_each_changed_column(plan, pairing, [&](std::size_t, Cell) { changed = true; });
  }
  return changed ? std::optional(DriftKind::changed) : std::nullopt;
}

}  // namespace

std::uint64_t rows_affected(DriftKind kind, const PerSide<Sighting>& sides) {
  const auto [fewer, more] = std::minmax(sides[kSource].rows, sides[kTarget].rows);
  return kind == DriftKind::duplicate || fewer == more ? 1 : more - fewer;
}

RowJoin::RowJoin(const Plan& plan, std::uint64_t expected_rows, std::uint64_t salt)
    : plan_(plan),
      salt_(salt),
      partitions_(std::min(1 + (expected_rows * (plan.sides[kSource].columns.size() + 2) / kCellsPerPartition),
                           kMaxPartitions)),
      spills_{Spill(partitions_), Spill(partitions_)} {}

void RowJoin::add(std::size_t side, TableReader& reader, const Read& read, const std::optional<TimeRange>& fresh) {
  Key key;
  std::string text;
  std::string cells;
  std::string record;
  read_rows(reader, read, Projection::everything, [&](const Row& row) {
    pack_key(read.plan, row, key);
    pack_values(read.plan, row, text, cells);
    text.clear();
    if (!is_null(row.version)) append_canonical({}, row.version, text);
    record.clear();
    for (const std::string* part : {&key, &cells, &text}) pack_cell(*part, record);
    record += fresh && has_watermark_in(read.plan, row, *fresh) ? '1' : '0';
    spills_[side].append(Lookup3::hash(key, salt_) % partitions_, record);
  });
}

void RowJoin::join(std::size_t partition, const Visit& visit) {
  const PerSide<std::string> records{spills_[kSource].take(partition), spills_[kTarget].take(partition)};
  boost::unordered_flat_map<std::string_view, std::size_t> positions;
  std::vector<Pairing> pairings;
  for (const std::size_t side : kSides) {
    for (std::string_view rest = records[side]; !rest.empty(); rest.remove_prefix(1)) {
      const auto key = unpack_cell(rest).value_or("");
      const auto [position, added] = positions.try_emplace(key, pairings.size());
      Pairing& pairing = added ? pairings.emplace_back(Pairing{.key = key}) : pairings[position->second];
      pairing.cells[side] = unpack_cell(rest).value_or("");
      const auto version = unpack_cell(rest).value_or("");
      pairing.fresh = pairing.fresh || rest.front() == '1';
      Sighting& sighting = pairing.sides[side];
      ++sighting.rows;
      sighting.content += Lookup3::hash(pairing.cells[side], salt_);
      if (!version.empty()) sighting.version += Lookup3::hash(version, salt_);
    }
  }
  for (Pairing& pairing : pairings) {
    pairing.difference = difference_of(plan_, pairing);
    visit(pairing);
  }
}

void for_each_changed_column(const Plan& plan, const Pairing& pairing,
                             const std::function<void(std::size_t, Cell)>& visit) {
  const SidePlan& side = plan.sides[kSource];
  auto [source_cells, target_cells] = pairing.cells;
  for (std::size_t column = side.key_size; column < side.columns.size(); ++column) {
    const Cell source = unpack_cell(source_cells);
    const Cell target = unpack_cell(target_cells);
    // An empty cell of a CSV file is NULL or empty text, whichever the other side has.
    const bool may_be_empty = !plan.sides[source ? kTarget : kSource].columns[column].column.filled_expression.empty();
    const bool same = source && target ? same_value(side.columns[column].rule, *source, *target)
                                       : source == target || (may_be_empty && (source == "" || target == ""));
    if (!same) visit(column, source);
  }
}

}  // namespace driftd
