#include "core/confirm/ledger.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/scan/lookup3.h"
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

void forget_keys(Ledger& ledger) {
  ledger.overflow.tally.forget_keys();
  ledger.key_span.reset();
  ledger.row_diffs.clear();
  for (Gap& gap : ledger.gaps) gap.keys.clear();
}

// Findings name columns by their positions.
void adopt_layout(const Plan& plan, Ledger& ledger) {
  RowLayout layout{.version_column = version_column_of(plan), .keyless = plan.sides[kSource].multiset};
  for (const PlannedColumn& planned : plan.sides[kSource].columns) layout.columns.push_back(planned.column.name);
  if (layout == ledger.layout) return;
  ledger.layout = std::move(layout);
  for (auto* entries : {&ledger.suspects, &ledger.sealed}) {
    for (auto& [key, suspect] : *entries) {
      suspect.findings = {};
      suspect.print = 0;
    }
  }
  ledger.overflow.tally = {};
  ledger.row_diffs.clear();
  ledger.forget_gaps();
}

bool is_pending(const Suspect& suspect) { return !suspect.confirmed && !suspect.in_flight(); }

}  // namespace

void Ledger::adopt(const Context& context) {
  const SidePlan& source = context.plan.sides[kSource];
  if (const auto signature = short_digest(key_signature_of(context)); signature != key_signature) {
    *this = Ledger();
    salt = Lookup3::hash(1, context.options.seed);
    key_signature = signature;
    for (const PlannedColumn& part : source.key()) key_styles.push_back(style_of(part));
  }
  const bool showed_keys = std::exchange(show_keys, context.spec.show_keys && !source.multiset);
  if (showed_keys != show_keys) forget_keys(*this);
  adopt_layout(context.plan, *this);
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

void Ledger::forget_gaps() {
  gaps.clear();
  for (auto* entries : {&suspects, &sealed}) {
    for (auto& entry : *entries) entry.second.gap = 0;
  }
}

void Ledger::forget_mended_rows() {
  std::erase_if(row_diffs, [&](const auto& entry) {
    const auto suspect = suspects.find(entry.second.first);
    return suspect == suspects.end() || !suspect->second.confirmed;
  });
}

void Ledger::explain(const Context& context, const Pairing& pairing, Suspect& suspect) {
  const std::uint64_t print = print_of_rows(pairing);
  if (print != suspect.print || suspect.source_moves > 0)
    suspect.findings = findings_of(context.plan, layout.version_column, pairing);
  suspect.print = print;
  const std::size_t room = context.spec.show_values ? context.spec.max_value_rows : 0;
  if (room == 0) return;
  auto key = shown_key(pairing.key);
  if (row_diffs.size() >= room && KeyOrder()(row_diffs.rbegin()->first, key)) return;
  row_diffs[std::move(key)] = {Key(pairing.key), row_diff_of(context.plan, pairing, suspect.findings)};
  if (row_diffs.size() > room) row_diffs.erase(std::prev(row_diffs.end()));
}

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

}  // namespace driftd
