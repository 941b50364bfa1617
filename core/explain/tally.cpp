#include "core/explain/tally.h"

#include <algorithm>
#include <utility>

#include "core/values/number.h"

namespace driftd {
namespace {

constexpr std::size_t kMostGroups = 4096;
constexpr std::size_t kMostColumnSets = 4096;

Match match_of_rows(DriftKind kind, std::int32_t gap) {
  if (kind == DriftKind::missing) return {Pattern::missing, gap};
  return {kind == DriftKind::extra ? Pattern::extra : Pattern::duplicate};
}

}  // namespace

void DriftTally::add(const Entry& entry) {
  const auto count = [&](Trait trait) {
    // A measure that so many others came before is too rare to be a pattern.
    const bool varies = trait.column != kWholeRow && trait.match.measure != 0;
    if (varies && groups.size() >= kMostGroups && !groups.contains(trait)) trait.match = {};
    Group& group = groups[trait];
    group.rows += entry.rows;
    if (group.examples.size() < kMostExamples) group.examples.push_back(entry.key);
  };
  if (const auto integer = parse_integer(entry.key.front().text)) spread.add(*integer, entry.kind, entry.rows);
  if (entry.kind != DriftKind::changed) {
    count({.match = match_of_rows(entry.kind, entry.gap)});
  } else if (entry.findings.changes.empty()) {
    return;
  } else {
    for (const ColumnFinding& finding : entry.findings.changes)
      count({finding.column, finding.match, entry.findings.behind});
    ColumnSet columns = entry.findings.columns();
    if (by_columns.size() < kMostColumnSets || by_columns.contains(columns))
      by_columns[std::move(columns)] += entry.rows;
  }
  rows[entry.kind] += entry.rows;
}

void DriftTally::merge(const DriftTally& other) {
  for (const DriftKind kind : kDriftKinds) rows[kind] += other.rows[kind];
  for (const auto& [trait, added] : other.groups) {
    Group& group = groups[trait];
    group.rows += added.rows;
    for (const auto& key : added.examples) {
      if (group.examples.size() < kMostExamples) group.examples.push_back(key);
    }
  }
  for (const auto& [columns, count] : other.by_columns) by_columns[columns] += count;
  for (const auto& [bin, counts] : other.spread.bins) {
    const KeySpan span = other.spread.span.value();
    spread.span = widened(spread.span, span);
    for (const DriftKind kind : kDriftKinds)
      spread.add(std::max(bin << other.spread.bits, span.first), kind, counts[kind]);
  }
}

void DriftTally::forget_keys() {
  for (auto& entry : groups) entry.second.examples.clear();
  spread = {};
}

}  // namespace driftd
