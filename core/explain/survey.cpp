#include "core/explain/survey.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "core/values/number.h"
#include "core/values/text.h"

namespace driftd {
namespace {

constexpr std::size_t kMostGaps = 256;
constexpr std::size_t kMostIntegers = 1U << 20U;
// A sync that skips a period still gets some of its rows.
constexpr std::size_t kLandmarksBetweenTimes = 3;

std::optional<ColumnIndex> time_column_of(const SidePlan& side, std::optional<ColumnIndex> version) {
  const auto holds_times = [&](std::size_t index) {
    const Rule& rule = side.columns[index].rule;
    return !rule.array && (rule.form == Form::timestamp || rule.form == Form::date);
  };
  if (version && side.columns[*version].rule.form != Form::integer) return version;
  for (std::size_t index = side.key_size; index < side.columns.size(); ++index) {
    if (holds_times(index)) return static_cast<ColumnIndex>(index);
  }
  return std::nullopt;
}

void append_sortable(std::uint64_t number, std::string& out) {
  for (unsigned shift = 64; shift > 0; shift -= 8) out += static_cast<char>(number >> (shift - 8));
}

// Sorts as bytes in the order of the key's values, and ends with the key itself and its size. Text that spells an
// integer, as in a CSV file, sorts as that.
std::string position_of_key(std::string_view key) {
  std::string position;
  for (std::string_view rest = key; !rest.empty();) {
    const std::string_view text = unpack_cell(rest).value_or("");
    if (const auto integer = parse_integer(text)) {
      append_sortable(static_cast<std::uint64_t>(*integer) ^ (std::uint64_t{1} << 63U), position);
    } else {
      position.append(text) += '\0';
    }
  }
  append_sortable(key.size(), position.append(key));
  return position;
}

Key key_of(std::int64_t integer) {
  Key key;
  pack_cell(std::to_string(integer), key);
  return key;
}

std::string_view key_at(std::string_view position) {
  std::size_t size = 0;
  for (const char byte : position.substr(position.size() - sizeof size))
    size = (size << 8U) | static_cast<unsigned char>(byte);
  return position.substr(position.size() - sizeof size - size, size);
}

std::string in_words(const std::vector<KeyPart>& key) {
  std::vector<std::string_view> parts;
  parts.reserve(key.size());
  for (const KeyPart& part : key)
    parts.push_back(part.type == KeyPart::Type::null ? "NULL" : std::string_view(part.text));
  return parts.size() == 1 ? std::string(parts.front()) : fmt::format("({})", fmt::join(parts, ", "));
}

std::uint64_t rows_in(const std::vector<Bunching::Bunch>& bunches) {
  return std::transform_reduce(bunches.begin(), bunches.end(), std::uint64_t{0}, std::plus(),
                               [](const Bunching::Bunch& bunch) { return bunch.rows; });
}

}  // namespace

DriftSurvey::DriftSurvey(const Context& context, Ledger& ledger)
    : context_(context),
      ledger_(ledger),
      time_column_(time_column_of(context.plan.sides[kSource], ledger.layout.version_column)) {}

std::optional<std::string> DriftSurvey::position_of(std::size_t axis, const Pairing& pairing) const {
  if (axis == kByKey) return position_of_key(pairing.key);
  if (!time_column_) return std::nullopt;
  const auto time = ExcerptReader(context_.plan.sides[kSource], pairing, kSource).at(*time_column_);
  return time && !time->head.empty() && is_digit(time->head.front()) ? std::optional(std::string(time->head))
                                                                     : std::nullopt;
}

void DriftSurvey::add(const Pairing& pairing) {
  const auto suspect = pairing.difference ? ledger_.suspects.find(Key(pairing.key)) : ledger_.suspects.end();
  const bool tracked = suspect != ledger_.suspects.end();
  // The sweep itself has confirmed this one, and no look may follow.
  if (tracked && suspect->second.confirmed && !suspect->second.seen())
    ledger_.explain(context_, pairing, suspect->second);
  if (ledger_.layout.keyless) return;
  std::string_view key = pairing.key;
  const auto integer = parse_integer(unpack_cell(key).value_or(""));
  if (integer) span_ = widened(span_, {*integer, *integer});
  if (pairing.sides[kSource].rows == 0) return;

  const bool missing = pairing.difference == DriftKind::missing;
  if (missing && integer && pairing.key == key_of(*integer) && integers_.size() < kMostIntegers)
    integers_.push_back(*integer);
  if (missing && tracked) tracked_.push_back({suspect->first});
  for (const std::size_t axis : {kByKey, kByTime}) {
    auto position = missing || axes_[axis].wants_landmark() ? position_of(axis, pairing) : std::nullopt;
    if (!position) continue;
    if (missing && tracked) tracked_.back().positions[axis] = position;
    missing ? axes_[axis].add_missing(std::move(*position)) : axes_[axis].add_landmark(std::move(*position));
  }
}

Gap DriftSurvey::gap_of(std::size_t axis, const Bunching::Bunch& bunch) const {
  const auto range = [](const std::string& first, const std::string& last) {
    return fmt::format("from {} to {}", first, last);
  };
  if (axis == kByKey) {
    const auto end = [&](const std::string& position) { return in_words(ledger_.shown_key(key_at(position))); };
    return {.keys = ledger_.show_keys ? range(end(bunch.first), end(bunch.last)) : ""};
  }
  const auto seconds = [](const std::string& time) { return to_moment(Text{time}).value_or(Moment{}).seconds; };
  return {.column = time_column_.value(),
          .by_time = true,
          .seconds = seconds(bunch.last) - seconds(bunch.first),
          .times = context_.spec.show_values ? range(bunch.first, bunch.last) : ""};
}

// These need no landmarks, of which a small table gives few, and take in no stray row.
std::vector<Bunching::Bunch> DriftSurvey::runs_of_integers() {
  if (integers_.size() == kMostIntegers) return {};
  std::ranges::sort(integers_);
  const auto position = [](std::int64_t integer) { return position_of_key(key_of(integer)); };
  const Window all{integers_.size(), ledger_.source_rows - std::min(ledger_.source_rows, integers_.size())};
  std::vector<Bunching::Bunch> runs;
  for (std::size_t first = 0, end = 1; first < integers_.size(); first = end++) {
    while (end < integers_.size() && integers_[end] - 1 == integers_[end - 1]) ++end;
    if (is_beyond_chance({end - first}, all))
      runs.push_back({position(integers_[first]), position(integers_[end - 1]), end - first});
  }
  return runs;
}

void DriftSurvey::note_gaps(bool counts_overflow) {
  auto bunches = axes_[kByKey].bunches(0);
  // Where keys are mostly consecutive, a hole in them would cut one gap into several runs.
  auto runs = runs_of_integers();
  if (runs.size() <= bunches.size() ? 2 * rows_in(runs) > rows_in(bunches) : rows_in(runs) > rows_in(bunches))
    bunches = std::move(runs);
  auto by_time = axes_[kByTime].bunches(kLandmarksBetweenTimes);
  // Keys and times often rise together, and then the range of keys is the more exact.
  const std::size_t axis = rows_in(by_time) > rows_in(bunches) + (rows_in(bunches) / 2) ? kByTime : kByKey;
  if (axis == kByTime) bunches = std::move(by_time);
  std::ranges::sort(bunches, std::greater(), &Bunching::Bunch::rows);
  const std::size_t earlier = ledger_.gaps.size();
  bunches.resize(std::min(bunches.size(), kMostGaps - std::min(earlier, kMostGaps)));
  std::ranges::sort(bunches, {}, &Bunching::Bunch::last);
  for (const auto& bunch : bunches)
    ledger_.gaps.emplace_back(gap_of(axis, bunch)).untracked = counts_overflow ? bunch.rows : 0;

  for (const auto& [key, positions] : tracked_) {
    const auto& position = positions[axis];
    const auto bunch =
        position ? std::ranges::lower_bound(bunches, *position, {}, &Bunching::Bunch::last) : bunches.end();
    if (bunch == bunches.end() || *position < bunch->first) continue;
    const std::size_t index = earlier + static_cast<std::size_t>(bunch - bunches.begin());
    if (counts_overflow) --ledger_.gaps[index].untracked;
    std::int32_t& gap = ledger_.suspects.at(key).gap;
    if (gap == 0) gap = static_cast<std::int32_t>(index + 1);
  }
}

void DriftSurvey::finish() {
  // An incremental run sees the rows of its overlap again.
  std::erase_if(tracked_, [&](const Tracked& row) { return ledger_.suspects.at(row.key).gap != 0; });
  if (!tracked_.empty()) note_gaps(false);
}

void DriftSurvey::finish_sweep(const ScanPosition& sweep) {
  ledger_.forget_gaps();
  ledger_.source_rows = sweep.source_rows();
  note_gaps(true);
  // The first and the last bucket may not have been read, so their middles stand in.
  for (const auto& sums : sweep.sums) {
    if (sweep.buckets.by != Buckets::By::range) break;
    for (const auto& entry : sums) {
      const std::int64_t middle =
          (entry.first << sweep.buckets.bits) + static_cast<std::int64_t>(sweep.buckets.mask() / 2);
      span_ = widened(span_, {middle, middle});
    }
  }
  ledger_.key_span = ledger_.show_keys ? span_ : std::nullopt;
}

}  // namespace driftd
