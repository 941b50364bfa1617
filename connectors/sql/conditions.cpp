#include "connectors/sql/conditions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "connectors/sql/key_ranges.h"
#include "core/plan/pairing.h"
#include "core/scan/scoped_read.h"
#include "core/values/number.h"
#include "core/values/text.h"
#include "core/values/zone.h"

namespace driftd {
namespace {

constexpr std::size_t kFewTerms = 16;  // See Dialect::plans_long_conditions.

std::string any_of(const std::vector<std::string>& terms) {
  return terms.empty() ? "false" : fmt::format("({})", fmt::join(terms, " OR "));
}

std::string live_condition(const Dialect& dialect, const DeleteMark& mark) {
  const std::string& value = mark.column.expression;
  if (mark.when == DeleteMark::When::not_null) return value + " IS NULL";
  const bool truth = mark.when == DeleteMark::When::is_true;
  const std::string word = fmt::format("coalesce(lower(trim({})), '')", dialect.as_text(value));
  // The second test finds 1.0 and 0.00.
  return fmt::format("({} NOT IN ({}) AND {} <> '{}.')", word,
                     truth ? "'true', 't', 'yes', 'y', 'on', '1', '-1'" : "'false', 'f', 'no', 'n', 'off', '0'",
                     dialect.without_trailing_zeros(word), truth ? 1 : 0);
}

std::string range_condition(const Dialect& dialect, const Column& column, const Selection& selection) {
  const auto& [buckets, ids] = selection;
  const auto first_of = [&](std::int64_t id) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(id) << buckets.bits);
  };
  std::vector<std::string> ranges;
  for (std::size_t begin = 0, end = 0; begin < ids.size(); begin = ++end) {
    while (end + 1 < ids.size() && ids[end + 1] == ids[end] + 1) ++end;
    ranges.push_back(fmt::format("{} BETWEEN {} AND {}", column.expression, first_of(ids[begin]),
                                 first_of(ids[end]) + static_cast<std::int64_t>(buckets.mask())));
  }
  if (std::ranges::binary_search(ids, 0)) {
    ranges.push_back(column.expression + " IS NULL");
    if (column.loose) ranges.push_back(dialect.holds_other_type(column));
  }
  return any_of(ranges);
}

// Compared as dates, because a far one does not fit a timestamp.
std::string date_condition(const Dialect& dialect, const Column& column, const TimeRange& range) {
  const auto midnight = [](Moment moment) {
    return moment.finite() ? Moment{floor_divide(moment.seconds, kSecondsPerDay) * kSecondsPerDay, 0} : moment;
  };
  const auto day = [&](Moment moment) {
    std::string text;
    append_timestamp(midnight(moment), true, text);
    return dialect.typed(quoted_with('\'', text), "date");
  };
  return fmt::format("{0} {1} {2} AND {0} <= {3}", column.expression, midnight(range.first) == range.first ? ">=" : ">",
                     day(range.first), day(range.last));
}

std::string watermark_condition(const Dialect& dialect, const SidePlan& plan, const TimeRange& range) {
  if (!plan.watermark) return "false";
  const Column& column = *plan.watermark;
  if (column.loose || column.kind == Kind::text || column.kind == Kind::untyped) {
    // ISO text sorts by its local date, which is within a day of its instant.
    const auto day = [&](Moment moment, std::int64_t days_wider) {
      std::string text;
      append_timestamp({(floor_divide(moment.seconds, kSecondsPerDay) + days_wider) * kSecondsPerDay, 0}, true, text);
      return quoted_with('\'', text);
    };
    return fmt::format("{} BETWEEN {} AND {}", column.expression, day(range.first, -1), day(range.last, 2));
  }
  if (column.kind == Kind::date) return date_condition(dialect, column, range);
  const auto [first, last] = on_watermark_clock(plan, range);
  return fmt::format("{} BETWEEN {} AND {}", column.expression, timestamp_constant(dialect, column, first),
                     timestamp_constant(dialect, column, last));
}

// How one key column can be matched with constants.
class KeyMatcher {
 public:
  struct Constant {
    std::string sql;     // Empty when the column cannot hold that value.
    bool usable = true;  // Else the engine cannot be asked for it.
  };

  KeyMatcher(const Dialect& dialect, const PlannedColumn& planned) : dialect_(dialect), planned_(planned) {}

  [[nodiscard]] bool applies() const {
    constexpr std::array kSpeltAlike{Form::integer, Form::decimal, Form::text, Form::uuid, Form::date, Form::timestamp};
    const bool binary = planned_.rule.form == Form::bytes && planned_.column.kind == Kind::bytes;
    PlannedColumn unshifted = planned_;
    unshifted.rule.origin.shift = nullptr;
    return (uuid_in_text() && !is_tidied(planned_)) ||
           (keeps_values_apart(unshifted) && (binary || std::ranges::count(kSpeltAlike, planned_.rule.form) > 0));
  }

  [[nodiscard]] std::string expression() const {
    const std::string& value = planned_.column.expression;
    return uuid_in_text() ? fmt::format("lower(rtrim({}))", value) : value;
  }

  [[nodiscard]] Constant constant(std::string_view cell) const {
    if (cell.starts_with(kDigested)) return {.usable = false};
    const ZoneShift* shift = planned_.rule.origin.shift;
    const auto moved = shift != nullptr ? to_moment(Text{cell}) : std::nullopt;
    if (!moved) return stored_constant(cell);
    const auto stored = shift->preimages(*moved);
    if (stored.size() != 1) return {.usable = stored.empty()};
    std::string text;
    append_timestamp(stored.front(), false, text);
    return stored_constant(text);
  }

 private:
  [[nodiscard]] Constant stored_constant(std::string_view cell) const {
    const auto& [column, rule] = planned_;
    Constant foreign{.usable = !column.loose && !column.irregular && !uuid_in_text()};
    if (column.kind == Kind::integer || column.kind == Kind::boolean) {
      return parse_integer(cell) ? Constant{std::string(cell)} : foreign;
    }
    if (rule.form != Form::text && cell.starts_with(kUnparsed)) return foreign;
    if (rule.form == Form::bytes) return {dialect_.bytes_literal(cell)};
    const bool moment = rule.form == Form::date || rule.form == Form::timestamp;
    const bool ordinary = moment ? cell.find('-') == 4 && !cell.ends_with("BC")
                                 : rule.form != Form::decimal || cell.find('e') == std::string_view::npos;
    const auto literal = dialect_.text_literal(moment && column.zoned ? std::string(cell) + "+00" : std::string(cell));
    if (!ordinary || !literal) return {.usable = false};
    return {uuid_in_text() ? *literal : dialect_.typed(*literal, column.expression_type)};
  }

  [[nodiscard]] bool uuid_in_text() const {
    return planned_.rule.form == Form::uuid && !planned_.rule.array && planned_.column.kind == Kind::text;
  }

  const Dialect& dialect_;
  const PlannedColumn& planned_;
};

// The constants of each key, for the key columns on which the engine can match all of them.
struct KeyConstants {
  static constexpr std::size_t kMostMatched = 4;

  KeyConstants(const Dialect& dialect, const SidePlan& plan, const std::vector<Key>& keys) : rows(keys.size()) {
    std::vector<std::string_view> unread(keys.begin(), keys.end());
    for (const PlannedColumn& planned : plan.key()) {
      const KeyMatcher matcher(dialect, planned);
      // A few columns of a whole row narrow the read enough, and keep the statement short.
      const bool enough = plan.multiset && expressions.size() >= kMostMatched && (indexed || !planned.column.indexed);
      bool usable = !enough && matcher.applies();
      std::vector<std::optional<std::string>> constants;
      for (std::string_view& rest : unread) {
        const Cell cell = unpack_cell(rest);
        auto constant = cell && usable ? matcher.constant(*cell) : KeyMatcher::Constant{};
        usable = usable && constant.usable;
        constants.push_back(cell ? std::optional(std::move(constant.sql)) : std::nullopt);
      }
      if (!usable) continue;
      expressions.push_back(matcher.expression());
      indexed = indexed || (planned.column.indexed && matcher.expression() == planned.column.expression);
      if (planned.column.loose && planned.column.kind == Kind::text)
        strays.push_back(dialect.holds_other_type(planned.column));
      for (std::size_t row = 0; row < rows.size(); ++row) rows[row].push_back(std::move(constants[row]));
    }
  }

  std::vector<std::string> expressions;
  std::vector<std::vector<std::optional<std::string>>> rows;  // Nothing for NULL.
  std::vector<std::string> strays;                            // Conditions for values that no constant matches.
  bool indexed = false;
};

using Tuple = std::vector<std::string_view>;

// Holds for at least the rows in which the expressions equal one of the tuples.
std::string tuple_condition(const Dialect& dialect, const Tuple& expressions, const std::vector<Tuple>& tuples) {
  const bool few = tuples.size() <= kFewTerms;
  const bool as_tuples = expressions.size() > 1 && (dialect.plans_long_conditions() || few);
  std::vector<std::string> parts;
  if (as_tuples) {
    std::vector<std::string> list;
    list.reserve(tuples.size());
    for (const Tuple& tuple : tuples) list.push_back(fmt::format("({})", fmt::join(tuple, ",")));
    parts.push_back(
        dialect.among_tuples(fmt::to_string(fmt::join(expressions, ", ")), fmt::to_string(fmt::join(list, ","))));
  }
  for (std::size_t column = 0; column < expressions.size() && (few || !as_tuples); ++column) {
    std::set<std::string_view> constants;
    for (const Tuple& tuple : tuples) constants.insert(tuple[column]);
    const std::string listed = fmt::format("({}) IN ({})", expressions[column], fmt::join(constants, ","));
    if (!as_tuples) parts.push_back(listed);
    if (std::string early = few ? dialect.tested_first(listed) : ""; !early.empty()) parts.push_back(std::move(early));
  }
  return fmt::to_string(fmt::join(parts, " AND "));
}

// IN matches no NULL, so keys are grouped by which of their columns are NULL.
std::string key_condition(const Dialect& dialect, const KeyConstants& constants) {
  std::map<std::vector<bool>, std::vector<Tuple>> groups;
  for (const auto& row : constants.rows) {
    if (std::ranges::count(row, std::string()) > 0) continue;
    std::vector<bool> nulls;
    Tuple present;
    for (const auto& constant : row) {
      nulls.push_back(!constant);
      if (constant) present.emplace_back(*constant);
    }
    groups[nulls].push_back(std::move(present));
  }
  std::vector<std::string> alternatives = constants.strays;
  for (const auto& [nulls, tuples] : groups) {
    std::vector<std::string> terms;
    Tuple present;
    for (std::size_t column = 0; column < nulls.size(); ++column) {
      if (nulls[column]) {
        terms.push_back(constants.expressions[column] + " IS NULL");
      } else {
        present.emplace_back(constants.expressions[column]);
      }
    }
    if (!present.empty()) terms.push_back(tuple_condition(dialect, present, tuples));
    alternatives.push_back(fmt::format("({})", fmt::join(terms, " AND ")));
  }
  return any_of(alternatives);
}

}  // namespace

Conditions::Conditions(const Dialect& dialect, const Read& read)
    : seeks(read.slice || read.scope.seek_ranges || !read.scope.key_ranges.empty()) {
  const auto& [plan, scope] = std::tie(read.plan, read.scope);
  const Column& first = plan.columns.front().column;
  if (read.slice) terms.push_back(dialect.slice_condition(*read.slice));
  if (!scope.key_ranges.empty()) terms.push_back(key_ranges_condition(dialect, first, scope.key_ranges));
  if (!plan.filter.empty()) terms.push_back(plan.filter);
  for (const DeleteMark& mark : plan.delete_marks) terms.push_back(live_condition(dialect, mark));
  if (scope.ranges && scope.seek_ranges && (dialect.plans_long_conditions() || scope.ranges->ids.size() <= kFewTerms)) {
    terms.push_back(range_condition(dialect, first, *scope.ranges));
  } else if (scope.ranges && dialect.hashes() != nullptr) {
    const HashDialect& hashes = *dialect.hashes();
    terms.push_back(hashes.among(range_bucket(hashes, first, scope.ranges->buckets), scope.ranges->ids));
  }
  if (scope.watermarks) terms.push_back(watermark_condition(dialect, plan, *scope.watermarks));
  if (scope.fresh && plan.watermark)
    terms.push_back(dialect.is_not_true(watermark_condition(dialect, plan, *scope.fresh)));
  if (scope.keys) {
    const KeyConstants constants(dialect, plan, *scope.keys);
    if (!constants.expressions.empty()) terms.push_back(key_condition(dialect, constants));
    seeks = seeks || constants.indexed;
  }
}

std::string Conditions::clause() const {
  return terms.empty() ? "" : fmt::format(" WHERE {}", fmt::join(terms, " AND "));
}

bool seeks_keys(const Dialect& dialect, const SidePlan& plan) {
  const auto is_matched_as_stored = [&](const PlannedColumn& planned) {
    const KeyMatcher matcher(dialect, planned);
    return matcher.applies() && matcher.expression() == dialect.identifier(planned.column.name);
  };
  return std::ranges::all_of(plan.key(), is_matched_as_stored) &&
         std::ranges::any_of(plan.key(), [](const PlannedColumn& planned) { return planned.column.indexed; });
}

std::string timestamp_constant(const Dialect& dialect, const Column& column, Moment moment) {
  std::string text;
  append_timestamp(moment, false, text);
  return column.zoned ? dialect.typed(quoted_with('\'', text + "+00"), "timestamptz")
                      : dialect.typed(quoted_with('\'', text), "timestamp");
}

std::string range_bucket(const HashDialect& hashes, const Column& column, const Buckets& buckets) {
  return hashes.shifted_right(column.expression, buckets.bits);
}

}  // namespace driftd
