#include "core/scan/row_join.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "core/error.h"
#include "core/scan/lookup3.h"
#include "core/scan/scoped_read.h"
#include "core/values/number.h"

namespace driftd {
namespace {

constexpr std::uint64_t kCellsPerPartition = 100'000;
constexpr std::uint64_t kMaxPartitions = 1U << 15U;

constexpr std::size_t kDigestedSize = 33;

void pack_excerpt(const Excerpt& excerpt, std::string& packed) {
  pack_cell(excerpt.head, packed);
  pack_cell(fmt::format_int(excerpt.bytes).c_str(), packed);
  pack_cell(excerpt.characters == excerpt.bytes ? Cell() : fmt::format_int(excerpt.characters).c_str(), packed);
}

Excerpt unpack_excerpt(std::string_view& packed) {
  const auto head = unpack_cell(packed).value_or("");
  const auto bytes = parse_integer(unpack_cell(packed).value_or("")).value_or(0);
  const auto characters = parse_integer(unpack_cell(packed).value_or("")).value_or(bytes);
  return {head, static_cast<std::uint32_t>(bytes), static_cast<std::uint32_t>(characters)};
}

struct Packed {
  std::string text;
  std::string cells;
  std::string excerpts;
};

void pack_values(const SidePlan& plan, const Row& row, std::size_t excerpt_bytes, Packed& packed) {
  auto& [text, cells, excerpts] = packed;
  cells.clear();
  excerpts.clear();
  // The values of a row without a key are in its key already, and only a closer look wants more of them.
  const std::size_t first = excerpt_bytes > kShortExcerpt ? first_value_column(plan) : plan.key_size;
  for (std::size_t column = first; column < plan.columns.size(); ++column) {
    const Value& value = row.values[column];
    const Rule& rule = plan.columns[column].rule;
    text.clear();
    if (!is_null(value)) append_canonical(rule, value, text);
    if (text.size() > kLongestCell && !is_tolerant(rule)) {
      pack_excerpt(excerpt_of(text, excerpt_bytes), excerpts);
      text = digested(text);
    }
    if (!plan.multiset) pack_cell(is_null(value) ? Cell() : Cell(text), cells);
  }
}

// `parts` are the key, the cells, the excerpts and the version.
void pack_record(std::initializer_list<std::string_view> parts, bool fresh, std::string& record) {
  record.clear();
  for (const std::string_view part : parts) pack_cell(part, record);
  record += fresh ? '1' : '0';
}

// Takes off what a canonical text has besides the value.
Excerpt unmarked(const Rule& rule, Excerpt value) {
  const std::size_t marked = value.head.size();
  const bool whole = value.is_whole();
  const bool unparsed = value.head.starts_with(kUnparsed);
  if (unparsed) value.head.remove_prefix(1);
  const bool stray = whole && !value.head.empty() && static_cast<unsigned char>(value.head.back()) >= 0xfc;
  if (stray) value.head.remove_suffix(1);
  if ((stray || (rule.stray_floats && !unparsed)) && value.head.ends_with('~')) value.head.remove_suffix(1);
  const auto marks = static_cast<std::uint32_t>(marked - value.head.size());
  return {value.head, value.bytes - marks, value.characters - marks};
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

bool same_cells(const PlannedColumn& planned, std::string_view source, std::string_view target) try {
  return same_value(planned.rule, source, target);
} catch (const Error& error) {
  throw Error(error.kind(), "in the column '" + planned.column.name + "', " + error.what());
}

}  // namespace

std::uint64_t rows_affected(DriftKind kind, const PerSide<Sighting>& sides) {
  const auto [fewer, more] = std::minmax(sides[kSource].rows, sides[kTarget].rows);
  return kind == DriftKind::duplicate || fewer == more ? 1 : more - fewer;
}

bool are_whole(std::string_view excerpts) {
  while (!excerpts.empty()) {
    if (!unpack_excerpt(excerpts).is_whole()) return false;
  }
  return true;
}

std::size_t affordable_excerpt(const Plan& plan, std::uint64_t rows) {
  constexpr std::size_t kBudget = std::size_t{12} << 20U;
  const auto may_be_long = [](const PlannedColumn& planned) {
    const Rule& rule = planned.rule;
    return rule.array || rule.form == Form::text || rule.form == Form::bytes || rule.form == Form::json;
  };
  const auto columns = static_cast<std::size_t>(std::ranges::count_if(plan.sides[kSource].columns, may_be_long));
  return kBudget / std::max<std::size_t>(rows * columns, 1);
}

ExcerptReader::ExcerptReader(const SidePlan& plan, const Pairing& pairing, std::size_t side)
    : plan_(plan),
      next_(first_value_column(plan)),
      cells_(plan.multiset ? pairing.key : pairing.cells[side]),
      excerpts_(pairing.excerpts[side]) {}

std::optional<Excerpt> ExcerptReader::at(std::size_t column) {
  for (;;) {
    const Cell cell = unpack_cell(cells_);
    std::optional<Excerpt> value;
    if (cell && cell->size() == kDigestedSize && cell->starts_with(kDigested))
      value = excerpts_.empty() ? Excerpt{{}, kLongestCell, kLongestCell} : unpack_excerpt(excerpts_);
    if (next_++ < column) continue;
    if (!cell) return std::nullopt;
    return unmarked(plan_.columns[column].rule, value ? *value : excerpt_of(*cell));
  }
}

RowJoin::RowJoin(const Plan& plan, std::uint64_t expected_rows, std::uint64_t salt, std::size_t excerpt_bytes)
    : plan_(plan),
      salt_(salt),
      excerpt_bytes_(excerpt_bytes),
      expected_rows_(expected_rows),
      partitions_(std::min(1 + (expected_rows * (plan.sides[kSource].columns.size() + 2) / kCellsPerPartition),
                           kMaxPartitions)),
      spills_{Spill(partitions_), Spill(partitions_)} {}

void RowJoin::add(std::size_t side, TableReader& reader, const Read& read, const std::optional<TimeRange>& fresh) {
  Key key;
  Packed packed;
  std::string& text = packed.text;
  std::string record;
  Spill::Writer writer(spills_[side]);
  read_rows(reader, read, Projection::everything, [&](const Row& row) {
    pack_key(read.plan, row, key);
    pack_values(read.plan, row, excerpt_bytes_, packed);
    text.clear();
    if (!is_null(row.version)) append_canonical({}, row.version, text);
    pack_record({key, packed.cells, packed.excerpts, text}, fresh && has_watermark_in(read.plan, row, *fresh), record);
    writer.append(Lookup3::hash(key, salt_), record);
  });
  writer.finish();
}

void RowJoin::add_again(std::size_t side, std::string_view key, std::string_view cells, std::string_view excerpts) {
  std::string record;
  pack_record({key, cells, excerpts, ""}, false, record);
  spills_[side].append(Spill::partition_of(Lookup3::hash(key, salt_), partitions_), record);
}

void RowJoin::join(std::size_t partition, const Visit& visit) {
  const PerSide<std::string> records{spills_[kSource].take(partition), spills_[kTarget].take(partition)};
  boost::unordered_flat_map<std::string_view, std::size_t> positions(expected_rows_ / partitions_);
  std::vector<Pairing> pairings;
  pairings.reserve(positions.bucket_count());
  for (const std::size_t side : kSides) {
    for (std::string_view rest = records[side]; !rest.empty(); rest.remove_prefix(1)) {
      const auto key = unpack_cell(rest).value_or("");
      const auto [position, added] = positions.try_emplace(key, pairings.size());
      Pairing& pairing = added ? pairings.emplace_back(Pairing{.key = key}) : pairings[position->second];
      if (pairing.sides[side].rows > 0) pairing.earlier_rows[side] += Lookup3::hash(pairing.cells[side], kPrintSeed);
      pairing.cells[side] = unpack_cell(rest).value_or("");
      pairing.excerpts[side] = unpack_cell(rest).value_or("");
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
    const bool same = source && target ? same_cells(side.columns[column], *source, *target)
                                       : source == target || (may_be_empty && (source == "" || target == ""));
    if (!same) visit(column, source);
  }
}

}  // namespace driftd
