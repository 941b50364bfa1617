// What a ledger says in a result.
#include <algorithm>
#include <charconv>
#include <functional>
#include <tuple>

#include "core/confirm/gatekeeper.h"
#include "core/confirm/ledger.h"
#include "core/values/number.h"

namespace driftd {
namespace {

bool fits_64_bits(std::string_view digits) {
  std::uint64_t positive = 0;
  const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), positive);
  return (failure == std::errc{} && end == digits.end()) || parse_integer(digits);
}

// ISO 8601, with the fraction in groups of six digits.
std::string iso_timestamp(std::string text, bool zoned) {
  const auto space = text.find(' ');
  if (space == std::string::npos || text.ends_with("BC")) return text;
  text[space] = 'T';
  if (const auto point = text.find('.'); point != std::string::npos) text.resize(std::max(text.size(), point + 7), '0');
  return zoned ? text + "+00:00" : text;
}

KeyPart shown(Cell cell, KeyStyle style) {
  if (!cell) return {};
  if (cell->starts_with(kUnparsed)) return {KeyPart::Type::text, std::string(cell->substr(1))};
  std::string text(*cell);
  if (style == KeyStyle::number && fits_64_bits(text)) return {KeyPart::Type::integer, text};
  if (style == KeyStyle::timestamp || style == KeyStyle::zoned_timestamp) {
    text = iso_timestamp(text, style == KeyStyle::zoned_timestamp);
  }
  return {KeyPart::Type::text, text};
}

bool part_before(const KeyPart& a, const KeyPart& b) {
  // Text that spells an integer, as in a CSV file, sorts as that.
  const auto rank = [](const KeyPart& part) {
    const auto integer = parse_integer(part.text);
    return std::tuple(part.type, !integer, integer.value_or(0), std::string_view(part.text));
  };
  if (a.type != b.type || a.type != KeyPart::Type::integer) return rank(a) < rank(b);
  const bool negative = a.text.starts_with('-');
  if (negative != b.text.starts_with('-')) return negative;
  const auto magnitude = [](const KeyPart& part) { return std::pair(part.text.size(), std::string_view(part.text)); };
  return negative ? magnitude(b) < magnitude(a) : magnitude(a) < magnitude(b);
}

struct Confirmed {
  std::vector<KeyPart> key;
  const Suspect* suspect = nullptr;
};

std::vector<Confirmed> confirmed_in_order(const Ledger& ledger, bool with_keys) {
  const auto as_key = [](std::string digest) { return std::vector<KeyPart>{{KeyPart::Type::text, std::move(digest)}}; };
  std::vector<Confirmed> confirmed;
  for (const auto& [key, suspect] : ledger.suspects) {
    if (suspect.confirmed)
      confirmed.push_back({with_keys ? ledger.shown_key(key) : as_key(ledger.digest_of(key)), &suspect});
  }
  for (const auto& [digest, suspect] : ledger.sealed) {
    if (suspect.confirmed) confirmed.push_back({as_key(digest), &suspect});
  }
  if (!std::ranges::is_sorted(confirmed, KeyOrder(), &Confirmed::key))
    std::ranges::sort(confirmed, KeyOrder(), &Confirmed::key);
  return confirmed;
}

// The overflow's missing rows were tallied before the gaps were known.
DriftTally overflow_with_gaps(const Ledger& ledger) {
  DriftTally tally = ledger.overflow.tally;
  const auto scattered = tally.groups.find({.match = {Pattern::missing}});
  for (std::size_t index = 0; index < ledger.gaps.size() && scattered != tally.groups.end(); ++index) {
    const std::uint64_t rows = std::min(scattered->second.rows, ledger.gaps[index].untracked);
    if (rows == 0) continue;
    tally.groups[{.match = {Pattern::missing, static_cast<std::int32_t>(index + 1)}}].rows = rows;
    scattered->second = {scattered->second.rows - rows};
  }
  return tally;
}

// Keys of text have a map only where all that drifted spell integers.
KeyMap key_map_of(const Ledger& ledger, const DriftTally& tally) {
  KeyMap map = tally.spread.map_over(ledger.key_span);
  std::uint64_t rows = 0;
  for (const DriftCounts& stretch : map.stretches) rows += stretch.total();
  if (rows == 0 || (ledger.key_styles.at(0) != KeyStyle::number && rows < tally.rows.total())) return {};
  map.column = ledger.layout.columns.front();
  return map;
}

Explanation explanation_of(const Ledger& ledger, const ComparisonSpec& spec, const DriftTally& tally,
                           const DriftCounts& drift) {
  const RowLayout& layout = ledger.layout;
  std::vector<Gap> gaps = ledger.gaps;
  for (Gap& gap : gaps) {
    if (!spec.show_keys) gap.keys.clear();
    if (!spec.show_values) gap.times.clear();
  }
  Explanation explanation{.causes = causes_of(tally, layout, gaps)};
  for (Cause& cause : explanation.causes) {
    std::ranges::sort(cause.example_keys, KeyOrder());
    cause.example_keys.resize(std::min(cause.example_keys.size(), DriftTally::kMostExamples));
  }
  if (drift.total() > tally.rows.total()) {
    explanation.causes.push_back(
        {.rows = drift.total() - tally.rows.total(), .detail = "not examined until the next sweep"});
    std::ranges::stable_sort(explanation.causes, std::greater(), &Cause::rows);
  }
  if (layout.columns.empty()) return explanation;
  for (const auto& [trait, group] : tally.groups) {
    if (trait.column != kWholeRow) explanation.drift_by_column[layout.columns.at(trait.column)] += group.rows;
  }
  const auto key_size = layout.keyless ? 0 : std::min(ledger.key_styles.size(), layout.columns.size());
  const auto values = layout.columns.begin() + static_cast<std::ptrdiff_t>(key_size);
  explanation.key_columns.assign(layout.columns.begin(), values);
  if (spec.show_values) explanation.columns.assign(values, layout.columns.end());
  if (spec.show_keys && ledger.show_keys) explanation.key_map = key_map_of(ledger, tally);
  return explanation;
}

}  // namespace

bool KeyOrder::operator()(const std::vector<KeyPart>& a, const std::vector<KeyPart>& b) const {
  return std::ranges::lexicographical_compare(a, b, part_before);
}

std::vector<KeyPart> Ledger::shown_key(std::string_view key) const {
  if (!show_keys) return {{KeyPart::Type::text, digest_of(Key(key))}};
  std::vector<KeyPart> parts;
  parts.reserve(key_styles.size());
  for (const KeyStyle style : key_styles) parts.push_back(shown(unpack_cell(key), style));
  return parts;
}

void Ledger::describe(const ComparisonSpec& spec, CheckResult& result) const {
  // A check that fails early has not brought the ledger into line with the specification.
  const bool hides_known_keys = show_keys && !spec.show_keys;
  DriftTally tally;
  if (overflow.vouched) result.drift = overflow.confirmed;
  auto confirmed = confirmed_in_order(*this, spec.show_keys);
  // Rows with only expected changes are listed as far as the others leave room.
  const ColumnSet expected = Gatekeeper(spec.gates, *this, {}, {}).columns_passing();
  const auto is_expected = [&](const Suspect* suspect) {
    return !expected.empty() && is_confined_to(suspect->findings.columns(), expected);
  };
  const auto others = std::ssize(confirmed) - std::ranges::count_if(confirmed, is_expected, &Confirmed::suspect);
  auto spare = static_cast<std::ptrdiff_t>(spec.max_drift_keys) - others;
  for (auto& [key, suspect] : confirmed) {
    const std::uint64_t rows = rows_affected(suspect->kind, suspect->sides);
    result.drift[suspect->kind] += rows;
    if (suspect->explained()) tally.add({key, suspect->kind, rows, suspect->findings, suspect->gap});
    if (result.drift_keys.size() == spec.max_drift_keys || (is_expected(suspect) && spare-- <= 0)) continue;
    DriftKey& listed = result.drift_keys.emplace_back(DriftKey{std::move(key), suspect->kind, suspect->first_seen});
    for (const ColumnFinding& finding : suspect->findings.changes)
      listed.columns.push_back(layout.columns.at(finding.column));
    listed.print = suspect->print_text();
  }
  if (overflow.vouched) {
    DriftTally untracked = overflow_with_gaps(*this);
    if (hides_known_keys) untracked.forget_keys();
    tally.merge(untracked);
  }
  result.explanation = explanation_of(*this, spec, tally, result.drift);
  for (const auto& [key, kept] : row_diffs) {
    if (spec.show_values && !hides_known_keys) result.explanation.rows.emplace_back(kept.second).key = key;
  }
  inspection.describe(spec, result);
  if (!columns_lost_since) result.lost_columns = lost_columns;
  result.rows_pending = pending_rows();
  result.verified_through = verified_through;
}

}  // namespace driftd
