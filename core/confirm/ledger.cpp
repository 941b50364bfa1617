#include "core/confirm/ledger.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "core/scan/lookup3.h"
#include "core/values/number.h"
#include "core/values/text.h"

namespace driftd {
namespace {

// Each of these is empty without the settings that it stands for.
std::string shaped_key_signature(const Context& context) {
  const SidePlan& source = context.plan.sides[kSource];
  std::string text = context.spec.source_shape.query + context.spec.target_shape.query;
  if (source.multiset) text += "multiset";
  for (const auto& [column, rule] : source.key()) {
    if (rule.tolerance.of_texts()) text += fmt::format("{:?}{}", column.name, in_words(rule.tolerance));
    if (rule.form == Form::timestamp)
      text += context.reader(kSource).info().timezone + context.reader(kTarget).info().timezone;
  }
  return text;
}

std::string shaped_plan_signature(const Context& context, std::size_t side) {
  const SidePlan& plan = context.plan.sides[side];
  const Shape& shape = side == kSource ? context.spec.source_shape : context.spec.target_shape;
  std::string text = shape.query + plan.filter + context.reader(side).info().timezone;
  if (!shape.expressions.empty()) text += fmt::format("{}", shape.expressions);
  if (side == kTarget && !context.spec.column_map.empty()) text += fmt::format("{}", context.spec.column_map);
  if (plan.newest_by) text += plan.newest_by->name;
  for (const auto& [column, rule] : plan.columns) {
    if (rule.tolerance != Tolerance()) text += fmt::format("{:?}{}", column.name, in_words(rule.tolerance));
  }
  return text;
}

// All that decides how a key is spelt. Widening its type changes none of it.
std::string key_signature_of(const Context& context) {
  std::string text;
  for (const std::size_t side : kSides) {
    const TableInfo& table = context.reader(side).info();
    text += fmt::format("{:?}{:?}", table.location, table.name);
  }
  for (const auto& [column, rule] : context.plan.sides[kSource].key()) {
    const Form form = rule.form == Form::decimal ? Form::integer : rule.form;
    text += fmt::format("{:?}{}/{}{}{}", column.name, static_cast<int>(form), rule.array, rule.padded,
                        rule.fraction_digits);
  }
  return text + shaped_key_signature(context);
}

std::string plan_signature_of(const Context& context) {
  std::string text;
  text += fmt::format("{:?}{}/{}", context.spec.watermark_column, context.spec.grace.count(),
                      static_cast<int>(context.plan.scheme));
  for (const std::size_t index : kSides) {
    const SidePlan& side = context.plan.sides[index];
    text += shaped_plan_signature(context, index);
    text += side.hashes_itself ? '+' : '-';
    for (const auto& [column, rule] : side.columns)
      text += fmt::format("{:?}{:?}{}", column.name, column.type, rule.float_digits);
    for (const DeleteMark& mark : side.delete_marks) text += mark.column.name;
  }
  return text;
}

std::string short_digest(std::string_view text) { return to_hex(sha256(text).substr(0, 8)); }

KeyStyle style_of(const PlannedColumn& planned) {
  const auto& [column, rule] = planned;
  if (rule.array) return KeyStyle::text;
  if (rule.form == Form::timestamp)
    return column.zoned && rule.shift == nullptr ? KeyStyle::zoned_timestamp : KeyStyle::timestamp;
  return rule.form == Form::integer || rule.form == Form::decimal ? KeyStyle::number : KeyStyle::text;
}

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
  if (a.type != b.type || a.type != KeyPart::Type::integer) return std::tie(a.type, a.text) < std::tie(b.type, b.text);
  const bool negative = a.text.starts_with('-');
  if (negative != b.text.starts_with('-')) return negative;
  const auto magnitude = [](const KeyPart& part) { return std::pair(part.text.size(), std::string_view(part.text)); };
  return negative ? magnitude(b) < magnitude(a) : magnitude(a) < magnitude(b);
}

bool is_pending(const Suspect& suspect) { return !suspect.confirmed && !suspect.in_flight(); }

}  // namespace

void Ledger::adopt(const Context& context) {
  const SidePlan& source = context.plan.sides[kSource];
  if (const auto signature = short_digest(key_signature_of(context)); signature != key_signature) {
    *this = {.salt = Lookup3::hash(1, context.options.seed), .key_signature = signature};
    for (const PlannedColumn& part : source.key()) key_styles.push_back(style_of(part));
  }
  show_keys = context.spec.show_keys && !source.multiset;
  const auto signature = short_digest(plan_signature_of(context));
  const bool new_stream = marks.stream != context.tables.fencing.description;
  if (new_stream) marks = {.stream = context.tables.fencing.description};
  if (new_stream || signature != plan_signature) {
    // Confirmed keys stay until they are seen to be right. The others gather their evidence anew.
    for (auto& entry : suspects) entry.second.looks = entry.second.confirmed ? entry.second.looks : 0;
    overflow.waiting_prints.clear();
  }
  if (signature != plan_signature) {
    plan_signature = signature;
    unfinished_sweep.reset();
    unsettled_sweeps.clear();
    last_sweep_began = verified_through = cutoff = std::nullopt;
  }
  const auto rewritten = [&](std::size_t side) {
    const Cursor& cursor = unfinished_sweep->cursors[side];
    // The sums of a side that one statement has read stay true of that moment.
    return cursor.next > 0 && cursor.generation != context.reader(side).info().extent.generation;
  };
  if (unfinished_sweep && std::ranges::any_of(kSides, rewritten)) unfinished_sweep.reset();
}

std::string Ledger::digest_of(const Key& key) const { return short_digest(fmt::format("{}/{}", salt, key)); }

Suspect* Ledger::track(const Key& key, std::size_t room) {
  if (!sealed.empty()) {
    if (auto found = sealed.extract(digest_of(key))) return &(suspects[key] = std::move(found.mapped()));
  }
  return suspects.size() + sealed.size() < room ? &suspects[key] : nullptr;
}

std::uint64_t Ledger::pending_rows() const {
  const auto pending = [](const auto& entry) { return is_pending(entry.second); };
  return overflow.pending() +
         static_cast<std::uint64_t>(std::ranges::count_if(suspects, pending) + std::ranges::count_if(sealed, pending));
}

bool Ledger::awaits_evidence() const {
  return overflow.waiting > 0 ||
         std::ranges::any_of(suspects, [](const auto& entry) { return !entry.second.confirmed; });
}

bool Ledger::has_confirmed_key() const {
  return std::ranges::any_of(suspects, [](const auto& entry) { return entry.second.confirmed; });
}

void Ledger::settle() {
  overflow.vouched = overflow.confirmed.total() > 0 && (overflow.vouched || has_confirmed_key());
  if (overflow.pending() > 0) {
    // Their overflow becomes suspects only in a later sweep.
    for (Sweep& sweep : unsettled_sweeps) sweep.ended = Instant::max();
    return;
  }
  Instant oldest_pending = Instant::max();
  for (const auto& entry : suspects) {
    if (is_pending(entry.second)) oldest_pending = std::min(oldest_pending, entry.second.first_seen);
  }
  std::erase_if(unsettled_sweeps, [&](const Sweep& sweep) {
    if (sweep.ended >= oldest_pending) return false;
    verified_through = sweep.began;
    return true;
  });
}

void Ledger::describe(const ComparisonSpec& spec, CheckResult& result) const {
  if (overflow.vouched) result.drift = overflow.confirmed;
  const auto add = [&](const Suspect& suspect, std::vector<KeyPart> key) {
    result.drift[suspect.kind] += rows_affected(suspect.kind, suspect.sides);
    result.drift_keys.push_back({std::move(key), suspect.kind, suspect.first_seen});
  };
  for (const auto& [key, suspect] : suspects) {
    if (!suspect.confirmed) continue;
    std::vector<KeyPart> parts;
    parts.reserve(key_styles.size());
    std::string_view rest = key;
    for (const KeyStyle style : key_styles) parts.push_back(shown(unpack_cell(rest), style));
    add(suspect,
        spec.show_keys && show_keys ? std::move(parts) : std::vector<KeyPart>{{KeyPart::Type::text, digest_of(key)}});
  }
  for (const auto& [digest, suspect] : sealed) {
    if (suspect.confirmed) add(suspect, {{KeyPart::Type::text, digest}});
  }
  std::ranges::sort(result.drift_keys, [](const DriftKey& a, const DriftKey& b) {
    return std::ranges::lexicographical_compare(a.key, b.key, part_before);
  });
  result.drift_keys.resize(std::min(result.drift_keys.size(), spec.max_drift_keys));
  if (!columns_lost_since) result.lost_columns = lost_columns;
  result.rows_pending = pending_rows();
  result.verified_through = verified_through;
}

}  // namespace driftd
