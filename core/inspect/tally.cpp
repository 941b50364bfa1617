#include "core/inspect/tally.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "core/inspect/order.h"
#include "core/scan/normaliser.h"

namespace driftd {
namespace {

constexpr std::size_t kSubjectsAtOnce = 400;
constexpr std::size_t kMostCounted = 4'000'000;
constexpr std::uint64_t kMostAfterThinning = 5000;
constexpr std::uint64_t kRowsBetweenThinnings = 64;

class Summariser {
 public:
  explicit Summariser(const Subject& subject) : subject_(&subject) {}

  void add(const Value& value) {
    const Rule& rule = subject_->planned.rule;
    ++summary.rows;
    if (is_null(value)) return;
    ++summary.values;
    const bool positioned = has_positions(rule);
    if (!positioned && (scale_of(rule) == Scale::none || !subject_->with_extremes)) return;
    const std::string text = canonical_text(rule, value);
    const auto position = positioned ? position_of(rule, text) : 0.0;
    if (!position) return;
    ++summary.positioned;
    summary.sum += *position;
    if (!summary.min || *position < least_ || (*position == least_ && beyond(text, *summary.min, false))) {
      summary.min = text;
      least_ = *position;
    }
    if (!summary.max || *position > greatest_ || (*position == greatest_ && beyond(text, *summary.max, true))) {
      summary.max = text;
      greatest_ = *position;
    }
  }

  Summary summary;

 private:
  [[nodiscard]] bool beyond(const std::string& text, const std::string& extreme, bool upwards) const {
    return text != extreme && std::is_gt(compare_values(subject_->planned.rule, text, extreme)) == upwards;
  }

  const Subject* subject_;
  double least_ = 0;
  double greatest_ = 0;
};

class Spreader {
 public:
  explicit Spreader(const Subject& subject) : subject_(&subject) {}

  void add(const Value& value) {
    if (is_null(value)) return;
    const Rule& rule = subject_->planned.rule;
    const std::string text = canonical_text(rule, value);
    ++counts_[Spread::label_of(text)];
    if (const auto position = has_positions(rule) ? position_of(rule, text) : std::nullopt)
      ++bins_[subject_->binning.bin_of(*position)];
  }

  [[nodiscard]] std::size_t size() const { return counts_.size(); }

  // Forgets the values that are rare so far.
  void thin(std::uint64_t rows) {
    boost::unordered::erase_if(counts_, [&](const auto& entry) { return entry.second * kMostAfterThinning < rows; });
    counts_.rehash(0);
    thinned_ = true;
  }

  [[nodiscard]] Spread finish(std::uint64_t frequent_from) const {
    Spread spread{.bins = {bins_.begin(), bins_.end()}};
    if (!thinned_) spread.distinct = counts_.size();
    if (has_positions(subject_->planned.rule)) return spread;
    for (const auto& [label, rows] : counts_) {
      if (rows >= frequent_from) spread.frequent[label] = rows;
    }
    return spread;
  }

 private:
  const Subject* subject_;
  boost::unordered_flat_map<std::uint64_t, std::uint64_t> counts_;
  boost::unordered_flat_map<std::int64_t, std::uint64_t> bins_;
  bool thinned_ = false;
};

}  // namespace

std::size_t Tally::subjects_at_once(const SidePlan& /*rows*/) const { return kSubjectsAtOnce; }

void Tally::read(const SidePlan& rows, std::span<const Subject> subjects, const std::stop_token& stop,
                 const RowSink& sink) {
  SidePlan plan = rows;
  plan.key_size = plan.newest_by ? plan.key_size : 0;  // Only then does the key choose among the rows.
  plan.columns.resize(plan.key_size);
  plan.hashes_itself = false;
  for (const Subject& subject : subjects) plan.columns.push_back(subject.planned);
  Normaliser normaliser(plan, false);
  const Hashing unused;
  const Scope everything;
  reader_.rows({plan, unused, everything, std::nullopt, stop}, Projection::values,
               [&](const Row& row) { sink({normaliser(row, plan.columns.size()).values.subspan(plan.key_size)}); });
}

std::vector<Summary> Tally::summarise(const SidePlan& rows, std::span<const Subject> subjects,
                                      const std::stop_token& stop) {
  std::vector<Summariser> columns(subjects.begin(), subjects.end());
  read(rows, subjects, stop, [&](const Row& row) {
    for (std::size_t index = 0; index < columns.size(); ++index) columns[index].add(row.values[index]);
  });
  std::vector<Summary> summaries(columns.size());
  std::ranges::transform(columns, summaries.begin(), &Summariser::summary);
  return summaries;
}

std::vector<Spread> Tally::spread(const SidePlan& rows, std::span<const Subject> subjects, std::uint64_t frequent_from,
                                  const std::stop_token& stop) {
  std::vector<Spreader> columns(subjects.begin(), subjects.end());
  std::uint64_t seen = 0;
  read(rows, subjects, stop, [&](const Row& row) {
    std::size_t counted = 0;
    for (std::size_t index = 0; index < columns.size(); ++index) {
      columns[index].add(row.values[index]);
      counted += columns[index].size();
    }
    if (++seen % kRowsBetweenThinnings == 0 && counted > kMostCounted)
      std::ranges::max_element(columns, {}, &Spreader::size)->thin(seen);
  });
  std::vector<Spread> spreads(columns.size());
  std::ranges::transform(columns, spreads.begin(),
                         [&](const Spreader& column) { return column.finish(frequent_from); });
  return spreads;
}

}  // namespace driftd
