// The saved form of a Ledger. The history keeps it, so a later version must still read what this one writes.
#include <nlohmann/json.hpp>

#include "core/check.h"
#include "core/confirm/ledger.h"
#include "core/values/text.h"

template <>
struct nlohmann::adl_serializer<driftd::Duration> {
  static void to_json(json& out, driftd::Duration duration) { out = duration.count(); }
  static void from_json(const json& in, driftd::Duration& duration) {
    duration = driftd::Duration(in.get<std::int64_t>());
  }
};

template <>
struct nlohmann::adl_serializer<driftd::Instant> {
  static void to_json(json& out, driftd::Instant instant) { out = instant.time_since_epoch(); }
  static void from_json(const json& in, driftd::Instant& instant) {
    instant = driftd::Instant(in.get<driftd::Duration>());
  }
};

namespace driftd {
namespace {

using Json = nlohmann::json;

constexpr int kFormat = 1;

// Each record is an array of these fields. New ones go at the end, and keep their defaults when absent.
auto fields(Sighting& s) { return std::tie(s.rows, s.content, s.version); }
auto fields(Streak& s) { return std::tie(s.awaited_look, s.cleared_at, s.rounds); }
auto fields(Match& m) { return std::tie(m.pattern, m.measure); }
auto fields(ColumnFinding& f) { return std::tie(f.column, f.match.pattern, f.match.measure); }
auto fields(Findings& f) { return std::tie(f.changes, f.behind); }
auto fields(Suspect& s) {
  return std::tie(s.kind, s.first_seen, s.confirmed, s.wrong_at_rest, s.fresh, s.source_moves, s.looks, s.churn,
                  s.sides, s.faults, s.source_steady, s.copy_unmoved, s.faults_lasting, s.findings, s.print,
                  s.acknowledged, s.gap);
}
auto fields(DriftCounts& c) {
  return std::tie(c[DriftKind::missing], c[DriftKind::extra], c[DriftKind::changed], c[DriftKind::duplicate]);
}
auto fields(KeyPart& p) { return std::tie(p.type, p.text); }
auto fields(KeySpan& s) { return std::tie(s.first, s.last); }
auto fields(KeySpread& s) { return std::tie(s.bits, s.bins, s.span); }
auto fields(DriftTally::Trait& t) { return std::tie(t.column, t.match, t.behind); }
auto fields(DriftTally::Group& g) { return std::tie(g.rows, g.examples); }
auto fields(DriftTally& t) { return std::tie(t.rows, t.groups, t.by_columns, t.spread); }
auto fields(RowLayout& l) { return std::tie(l.columns, l.version_column, l.keyless); }
auto fields(Gap& g) { return std::tie(g.column, g.by_time, g.seconds, g.keys, g.untracked); }
auto fields(Estimate& e) { return std::tie(e.sampled, e.drifted, e.confidence, e.low, e.high); }
auto fields(ColumnStatistics& s) { return std::tie(s.rows, s.nulls, s.distinct, s.min, s.max, s.mean); }
auto fields(StatisticsDiff& d) { return std::tie(d.column, d.source, d.target, d.divergence, d.shifted); }
auto fields(RuleOutcome& o) { return std::tie(o.name, o.side, o.passed, o.rows, o.detail); }
auto fields(Inspection& i) { return std::tie(i.occasion, i.statistics, i.checks); }
auto fields(Overflow& o) { return std::tie(o.confirmed, o.vouched, o.waiting, o.tally); }
auto fields(Marks::Mark& m) { return std::tie(m.position, m.after_look, m.taken_at, m.waited); }
auto fields(Marks& m) { return std::tie(m.stream, m.outstanding, m.passed_look, m.last_lag); }
auto fields(Buckets& b) { return std::tie(b.by, b.bits); }
auto fields(Sum& s) { return std::tie(s.rows, s.hashes); }
auto fields(Moment& m) { return std::tie(m.seconds, m.nanos); }
auto fields(TimeRange& r) { return std::tie(r.first, r.last); }
auto fields(Cursor& c) { return std::tie(c.next, c.stride, c.done, c.generation); }
auto fields(Slice& s) { return std::tie(s.from, s.to); }
auto fields(Alignment& a) { return std::tie(a.differing, a.differing_sums, a.recent, a.recently_differing); }
auto fields(KeyRange& r) { return std::tie(r.from, r.to); }
auto fields(Transcription& t) { return std::tie(t.next, t.order, t.rounds_to_skip, t.differing, t.differing_rows); }
auto fields(ScanPosition& p) {
  return std::tie(p.seed, p.began, p.source_began, p.buckets, p.fresh, p.in_flight, p.write_marks, p.cursors, p.sums,
                  p.hashed_only_here, p.alignment, p.transcription);
}
auto fields(ScanFigures& f) {
  return std::tie(f.mode, f.rows_checked, f.rows_compared, f.rows_in_flight, f.segments, f.candidates);
}
auto fields(Ledger::Sweep& s) { return std::tie(s.began, s.ended); }
auto fields(Ledger& l) {
  return std::tie(l.salt, l.key_signature, l.plan_signature, l.key_styles, l.show_keys, l.overflow, l.looks, l.marks,
                  l.lost_columns, l.columns_lost_since, l.unfinished_sweep, l.unsettled_sweeps, l.last_sweep_began,
                  l.verified_through, l.cutoff, l.needs_sweep, l.last_scan, l.estimate, l.source_rows, l.inspection,
                  l.layout, l.gaps, l.key_span);
}

template <typename T>
concept Record = requires(T& record) { fields(record); };
template <typename T>
concept Optional = requires(T& value) { value.has_value(); };
template <typename T>
concept Map = requires { typename T::mapped_type; };
template <typename T>
concept Sequence = std::ranges::range<T> && !std::same_as<T, std::string>;

template <typename T>
Json pack(const T& value) {
  if constexpr (Record<T>) {
    // NOLINTNEXTLINE(*-const-cast): one list of fields serves both ways, and this way only reads.
    return std::apply([](const auto&... field) { return Json::array({pack(field)...}); },
                      fields(const_cast<T&>(value)));
  } else if constexpr (Optional<T>) {
    return value ? pack(*value) : Json();
  } else if constexpr (Map<T>) {
    Json entries = Json::array();
    for (const auto& [key, item] : value) entries.push_back(Json::array({pack(key), pack(item)}));
    return entries;
  } else if constexpr (Sequence<T>) {
    Json items = Json::array();
    for (const auto& item : value) items.push_back(pack(item));
    return items;
  } else {
    return Json(value);
  }
}

template <typename T>
void unpack(const Json& in, T& value) {
  if constexpr (Record<T>) {
    std::size_t index = 0;
    std::apply([&](auto&... field) { ((index < in.size() ? unpack(in.at(index++), field) : void()), ...); },
               fields(value));
  } else if constexpr (Optional<T>) {
    if (!in.is_null()) unpack(in, value.emplace());
  } else if constexpr (Map<T>) {
    for (const Json& entry : in) {
      typename T::key_type key{};
      unpack(entry.at(0), key);
      unpack(entry.at(1), value[key]);
    }
  } else if constexpr (Sequence<T>) {
    if constexpr (requires { value.resize(0); }) value.resize(in.size());
    for (std::size_t index = 0; index < value.size(); ++index) unpack(in.at(index), value[index]);
  } else {
    in.get_to(value);
  }
}

// A transcription's ranges end at keys, so its sweep starts again after a restart if they may not be shown.
Json pack_without_hidden_keys(const Ledger& ledger) {
  if (ledger.show_keys || !ledger.unfinished_sweep || !ledger.unfinished_sweep->transcription) return pack(ledger);
  Ledger without = ledger;
  without.unfinished_sweep.reset();
  return pack(without);
}

}  // namespace

std::shared_ptr<Ledger> new_ledger() { return std::make_shared<Ledger>(); }

std::string save_ledger(const Ledger& ledger) {
  Json suspects = Json::object();
  Json sealed = Json::object();
  for (const auto& [key, suspect] : ledger.suspects) {
    (ledger.show_keys ? suspects[to_hex(key)] : sealed[ledger.digest_of(key)]) = pack(suspect);
  }
  for (const auto& [digest, suspect] : ledger.sealed) sealed[digest] = pack(suspect);
  Json saved = Json::object();
  saved["format"] = kFormat;
  saved["ledger"] = pack_without_hidden_keys(ledger);
  saved["suspects"] = std::move(suspects);
  saved["sealed"] = std::move(sealed);
  return saved.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::shared_ptr<Ledger> load_ledger(std::string_view saved) {
  const auto unreadable = [] {
    return Error(ErrorKind::internal, "the saved suspects are damaged, or from a newer version");
  };
  auto ledger = new_ledger();
  try {
    const Json in = Json::parse(saved);
    if (in.at("format") != kFormat) throw unreadable();
    unpack(in.at("ledger"), *ledger);
    if (ledger->source_rows == 0 && ledger->last_scan.mode == Mode::full)
      ledger->source_rows = ledger->last_scan.rows_checked;
    for (const auto& [hex, suspect] : in.at("suspects").items()) {
      Key key;
      if (!append_unhex(hex, key)) throw unreadable();
      unpack(suspect, ledger->suspects[key]);
    }
    for (const auto& [digest, suspect] : in.at("sealed").items()) unpack(suspect, ledger->sealed[digest]);
  } catch (const Json::exception&) {
    throw unreadable();
  }
  return ledger;
}

}  // namespace driftd
