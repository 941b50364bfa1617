#include "core/inspect/validation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "core/error.h"
#include "core/inspect/order.h"
#include "core/plan/pairing.h"
#include "core/plural.h"
#include "core/values/number.h"

namespace driftd {
namespace {

using RuleKind = CheckRule::Kind;

std::string rows_text(std::uint64_t rows) { return rows == 0 ? "no row" : plural(rows, "row"); }

std::string range_text(const std::optional<std::string>& min, const std::optional<std::string>& max) {
  if (min && max) return min == max ? "exactly " + *min : fmt::format("from {} to {}", *min, *max);
  return min ? "at least " + *min : "at most " + max.value();
}

void conclude(RuleOutcome& outcome, std::uint64_t breaking, std::string_view fault) {
  outcome.passed = breaking == 0;
  outcome.rows = breaking;
  outcome.detail = fmt::format("{} {}", rows_text(breaking), fault);
}

// The bounds of a rule, read as values of its column.
class Bounds {
 public:
  Bounds(const CheckRule& rule, const Column& column) : planned{column, rule_for(column, column, 17, true)} {
    planned.rule.origin.cut = Cut::none;
    // Text, as in a CSV file, is held to bounds that are numbers or times by what it spells.
    const bool text = planned.rule.form == Form::text && !column.array;
    for (const Form form :
         text ? std::vector{Form::decimal, Form::timestamp, Form::text} : std::vector{planned.rule.form}) {
      planned.rule.form = planned.rule.hashed_as = form;
      if (scale_of(planned.rule) != Scale::none && form != Form::bytes && read(rule.min, min_) && read(rule.max, max_))
        return;
    }
    throw Error(ErrorKind::config, fmt::format("the check '{}' has a bound that does not suit the type {} of '{}'",
                                               rule.name, column.type, column.name));
  }

  [[nodiscard]] bool admit(const Value& value) const {
    const std::string text = canonical_text(planned.rule, value);
    return !text.starts_with(kUnparsed) && (!min_ || std::is_gteq(compare_values(planned.rule, text, *min_))) &&
           (!max_ || std::is_lteq(compare_values(planned.rule, text, *max_)));
  }

  // A position strictly between these is that of a value within the bounds, however it was rounded.
  [[nodiscard]] double low() const { return position(min_, -1); }
  [[nodiscard]] double high() const { return position(max_, 1); }

  PlannedColumn planned;

 private:
  bool read(const std::optional<std::string>& spelt, std::optional<std::string>& bound) const {
    if (!spelt) return true;
    bound = canonical_text(planned.rule, Text{*spelt});
    return !bound->starts_with(kUnparsed) && std::is_eq(compare_values(planned.rule, *bound, *bound));
  }

  [[nodiscard]] double position(const std::optional<std::string>& bound, double outwards) const {
    constexpr double kFarthest = std::numeric_limits<double>::max();
    if (!bound) return outwards * kFarthest;
    const auto exact = position_of(planned.rule, *bound);
    if (!exact) return -outwards * kFarthest;
    const double margin = scale_of(planned.rule) == Scale::times ? 1 : std::abs(*exact) * 1e-12;
    return std::clamp(*exact - (outwards * margin), -kFarthest, kFarthest);
  }

  std::optional<std::string> min_;
  std::optional<std::string> max_;
};

}  // namespace

Validation::Validation(TableReader& reader, const SidePlan& rows, std::vector<CheckRule> rules)
    : reader_(reader), rows_(rows), rules_(std::move(rules)), outcomes_(rules_.size()) {
  for (std::size_t index = 0; index < rules_.size(); ++index) prepare(rules_[index], outcomes_[index]);
  if (tests_.empty()) return;
  scans_.emplace_back([this](const std::stop_token& stop) {
    const auto counts = engine().count(rows_, tests_, stop);
    for (const auto& judge : judges_) judge(counts);
  });
}

Aggregates& Validation::engine() const {
  if (Aggregates* aggregates = reader_.aggregates()) return *aggregates;
  throw Error(ErrorKind::internal, "the table cannot be held to rules");
}

bool Validation::reports_absence(const std::string& column) const {
  return std::ranges::any_of(rules_, [&](const CheckRule& rule) {
    return rule.kind == RuleKind::column_exists && std::ranges::count(rule.columns, column) > 0;
  });
}

void Validation::prepare(const CheckRule& rule, RuleOutcome& outcome) {
  outcome.name = rule.name;
  const TableInfo& table = reader_.info();
  std::vector<std::string> names(table.columns.size());
  std::ranges::transform(table.columns, names.begin(), &Column::name);
  std::vector<Column> columns;
  std::vector<std::string> absent;
  for (const std::string& name : rule.columns) {
    if (const auto index = find_name(names, name)) {
      columns.push_back(table.columns[*index]);
    } else if (reports_absence(name)) {
      absent.push_back(name);
    } else {
      throw Error(ErrorKind::schema, fmt::format("the check '{}' names '{}', but {} has no such column; it has: {}",
                                                 rule.name, name, table.name, fmt::join(names, ", ")));
    }
  }
  if (!absent.empty() || rule.kind == RuleKind::column_exists) {
    outcome.passed = absent.empty();
    outcome.detail = absent.empty() ? "present" : fmt::format("no column {}", fmt::join(absent, ", "));
  } else if (rule.kind == RuleKind::not_null) {
    prepare_not_null(columns, outcome);
  } else if (rule.kind == RuleKind::unique) {
    prepare_unique(columns, outcome);
  } else if (rule.kind == RuleKind::value_bounds) {
    prepare_bounds(rule, columns.at(0), outcome);
  } else {
    prepare_count(rule, outcome);
  }
}

void Validation::prepare_count(const CheckRule& rule, RuleOutcome& outcome) {
  judges_.emplace_back([&rule, &outcome, test = tests_.size()](std::span<const std::uint64_t> counts) {
    const auto max = rule.min || rule.max ? rule.max : "0";
    const auto rows = static_cast<std::int64_t>(outcome.rows = counts[test]);
    outcome.passed = (!rule.min || rows >= parse_integer(*rule.min)) && (!max || rows <= parse_integer(*max));
    outcome.detail = fmt::format("{}; expected {}", rows_text(outcome.rows),
                                 max == "0" ? std::string("none") : range_text(rule.min, max));
  });
  tests_.push_back({.where = rule.where, .setting = fmt::format("the condition of the check '{}'", rule.name)});
}

void Validation::prepare_not_null(const std::vector<Column>& columns, RuleOutcome& outcome) {
  judges_.emplace_back([columns, &outcome, first = tests_.size()](std::span<const std::uint64_t> counts) {
    std::vector<std::string> names;
    for (std::size_t index = 0; index < columns.size(); ++index) {
      if (counts[first + index] > 0) names.push_back(columns[index].name);
    }
    conclude(outcome, counts[first + columns.size()],
             names.empty() ? "with NULL" : fmt::format("with NULL in {}", fmt::join(names, " or ")));
  });
  for (const Column& column : columns) tests_.push_back({.any_null = {column}});
  tests_.push_back({.any_null = columns});
}

void Validation::prepare_unique(const std::vector<Column>& columns, RuleOutcome& outcome) {
  scans_.emplace_back([this, columns, &outcome](const std::stop_token& stop) {
    conclude(outcome, engine().count_repeated(rows_, columns, stop), "with a repeated value");
  });
}

void Validation::prepare_bounds(const CheckRule& rule, const Column& column, RuleOutcome& outcome) {
  scans_.emplace_back([this, &rule, &outcome, bounds = Bounds(rule, column)](const std::stop_token& stop) {
    std::uint64_t outside = 0;
    engine().values_outside(rows_, bounds.planned, bounds.low(), bounds.high(), stop,
                            [&](const Value& value, std::uint64_t rows) { outside += bounds.admit(value) ? 0 : rows; });
    conclude(outcome, outside, "out of bounds; expected " + range_text(rule.min, rule.max));
  });
}

}  // namespace driftd
