#include "connectors/repair/survey.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "connectors/sql/conditions.h"
#include "connectors/sql/user_sql.h"
#include "core/scan/row_join.h"

namespace driftd::repair {
namespace {

using Action = Edit::Action;

PlannedColumn truth_of(const std::vector<std::string>& terms) {
  const std::string all = terms.empty() ? "1 = 1" : fmt::to_string(fmt::join(terms, " AND "));
  return {{.expression = fmt::format("CASE WHEN {} THEN 1 ELSE 0 END", all), .kind = Kind::integer}};
}

// The target's rows of each key, hidden ones too. Equal ones are counted.
std::map<Key, std::vector<Stored>> read_target(Job& job, const std::vector<Key>& keys) {
  const ComparisonSpec& spec = job.context.spec;
  const Hashing unused;
  const Scope everything;
  std::vector<std::string> filters;
  for (const std::string& where : {spec.where, spec.target_shape.where}) {
    if (!where.empty()) filters.push_back(enclose(where, job.target.endpoint->engine().lexis(), "where").text);
  }
  SidePlan plan = job.plan();
  const std::size_t size = plan.columns.size();
  plan.columns.push_back(truth_of(Conditions(*job.target.table->dialect, {job.plan(), unused, everything}).terms));
  plan.columns.push_back(truth_of(filters));
  for (const Column& witness : job.target.spelling->witnesses()) plan.columns.push_back({witness});
  plan.filter.clear();
  plan.delete_marks.clear();

  std::map<Key, std::vector<Stored>> stored;
  for (auto& [key, rows] : read_by_key(job.context, kTarget, plan, keys, job.texts)) {
    std::map<std::string, Stored> distinct;
    for (Values& values : rows) {
      Stored row{.unchanged = job.target.spelling->unchanged(std::span(values).subspan(size + 2)),
                 .visible = std::get<std::int64_t>(values[size]) == 1,
                 .admitted = std::get<std::int64_t>(values[size + 1]) == 1};
      values.resize(size);
      row.values = std::move(values);
      if (const auto [entry, added] = distinct.try_emplace(row.unchanged, row); !added) ++entry->second.copies;
    }
    auto& found = stored[key];
    for (auto& entry : distinct) found.push_back(std::move(entry.second));
  }
  return stored;
}

// What the check's own read sees of the target now.
std::map<Key, Sighting, std::less<>> sight_target(const Job& job, const Ledger& ledger, const std::vector<Key>& keys) {
  const Hashing unused;
  const Scope scope{.keys = keys};
  RowJoin join(job.context.plan, keys.size(), ledger.salt);
  join.add(kTarget, job.context.reader(kTarget), {job.plan(), unused, scope, std::nullopt, job.context.stop}, {});
  std::map<Key, Sighting, std::less<>> sightings;
  for (std::size_t partition = 0; partition < join.partitions(); ++partition)
    join.join(partition, [&](const Pairing& pairing) { sightings.emplace(pairing.key, pairing.sides[kTarget]); });
  return sightings;
}

// The source's rows that a filter leaves out although the target may hold them. With a filter on the source alone, it
// should not.
RowsByKey read_outsiders(Job& job, const RowsByKey& source) {
  const ComparisonSpec& spec = job.context.spec;
  if (spec.where.empty() && spec.target_shape.where.empty()) return {};
  std::vector<Key> absent;
  for (const auto& [key, rows] : source) {
    if (rows.empty()) absent.push_back(key);
  }
  SidePlan plan = job.context.plan.sides[kSource];
  const bool keeps_own = spec.target_shape.where.empty() && !spec.source_shape.where.empty();
  plan.filter = keeps_own ? enclose(spec.source_shape.where, job.source_lexis, "source_where").text : "";
  return read_by_key(job.context, kSource, plan, absent, job.texts);
}

std::size_t count_of(const std::vector<Stored>& rows) {
  return std::transform_reduce(rows.begin(), rows.end(), std::size_t{0}, std::plus(),
                               [](const Stored& row) { return row.copies; });
}

// Decides on one key.
class Decision {
 public:
  Decision(const Job& job, const Key& key, const std::vector<Values>& source, std::vector<Stored> target,
           Survey& survey)
      : job_(job), key_(key), source_(source), survey_(survey) {
    for (Stored& row : target) (row.visible ? visible_ : hidden_).push_back(std::move(row));
  }

  [[nodiscard]] bool is_settled() const {
    if (source_.size() != count_of(visible_) || source_.size() > 1) return false;
    return source_.empty() || unequal_columns(job_.context.plan, source_[0], visible_[0].values).empty();
  }

  // New values at the source are welcome. A row that has come or gone there is the pipeline's to bring.
  [[nodiscard]] bool is_as_confirmed(const Suspect& suspect, const Sighting& target) const {
    return target == suspect.sides[kTarget] && target.rows == count_of(visible_) &&
           source_.size() == suspect.sides[kSource].rows;
  }

  void mend(const std::vector<Values>& outsiders) {
    if (source_.size() > 1) fail("is in the source more than once, so no row is the right one");
    if (source_.empty()) {
      mend_extra(outsiders);
    } else if (visible_.empty()) {
      mend_missing();
    } else {
      mend_present();
    }
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const { refuse(fmt::format("the key {} {}", key_text(key_), cause)); }
  [[nodiscard]] bool source_is_unique() const { return job_.context.plan.sides[kSource].unique; }

  void mend_extra(const std::vector<Values>& outsiders) {
    if (outsiders.empty()) {
      for (const Stored& row : visible_) add({.action = Action::remove, .old = row});
      return;
    }
    if (!source_is_unique() || count_of(visible_) > 1)
      fail("is in the source outside the filter, and no constraint says whether that is the same row");
    rewrite(Action::expel, outsiders[0], visible_[0]);
  }

  void mend_missing() {
    if (hidden_.empty()) {
      Edit edit{.action = Action::insert, .source = source_[0]};
      for (std::size_t column = 0; column < source_[0].size(); ++column) {
        if (!job_.target.facts(job_.column(column)).generated) edit.constants.try_emplace(column);
      }
      add(std::move(edit));
      return;
    }
    if (count_of(hidden_) > 1) fail("has several rows in the target that are marked or filtered out");
    if (!hidden_[0].admitted && (!job_.context.spec.target_shape.where.empty() || !source_is_unique()))
      fail("is in the target outside the filter, and that may be another row");
    rewrite(Action::reveal, source_[0], hidden_[0]);
  }

  void mend_present() {
    const auto faults = [&](const Stored& row) { return to_write(source_[0], row).size(); };
    const Stored& best = *std::ranges::min_element(visible_, {}, faults);
    for (const Stored& row : visible_) {
      if (&row != &best) add({.action = Action::remove, .old = row, .survivor = best});
    }
    if (best.copies > 1) add({.action = Action::thin, .old = best});
    if (faults(best) > 0) {
      rewrite(Action::update, source_[0], best);
    } else if (count_of(visible_) == 1) {
      ++survey_.expected;
    }
  }

  [[nodiscard]] std::vector<std::size_t> to_write(const Values& source, const Stored& row) const {
    auto columns = unequal_columns(job_.context.plan, source, row.values);
    std::erase_if(columns, [&](std::size_t column) { return std::ranges::count(job_.expected, column) > 0; });
    return columns;
  }

  void rewrite(Action action, const Values& source, const Stored& row) {
    Edit edit{.action = action, .source = source, .old = row};
    const auto columns = to_write(source, row);
    for (const std::size_t column : columns) {
      const ColumnFacts& facts = job_.target.facts(job_.column(column));
      if (facts.identity) fail(fmt::format("differs in the identity column '{}'", job_.column(column).name));
      if (!facts.generated) edit.constants.try_emplace(column);
    }
    if (edit.constants.empty() && !columns.empty())
      fail(fmt::format("differs in '{}', which the target generates", job_.column(columns.front()).name));
    if (edit.constants.empty() && (action != Action::reveal || !row.admitted))
      fail("has equal rows, but the filter admits only one of them");
    add(std::move(edit));
  }

  void add(Edit edit) {
    edit.key = key_;
    survey_.edits.push_back(std::move(edit));
  }

  const Job& job_;
  const Key& key_;
  const std::vector<Values>& source_;
  std::vector<Stored> visible_;
  std::vector<Stored> hidden_;
  Survey& survey_;
};

}  // namespace

// The target goes first, so that the source is at least as new.
Survey survey(Job& job, const Ledger& ledger, const std::vector<Key>& keys) {
  auto target = read_target(job, keys);
  const RowsByKey source = read_by_key(job.context, kSource, job.context.plan.sides[kSource], keys, job.texts);
  RowsByKey outsiders = read_outsiders(job, source);
  auto sightings = sight_target(job, ledger, keys);
  Survey found;
  for (const Key& key : keys) {
    Decision decision(job, key, source.at(key), std::move(target.at(key)), found);
    if (decision.is_settled()) {
      ++found.settled;
    } else if (decision.is_as_confirmed(ledger.suspects.at(key), sightings[key])) {
      decision.mend(outsiders[key]);
    } else {
      ++found.moved;
    }
  }
  return found;
}

}  // namespace driftd::repair
