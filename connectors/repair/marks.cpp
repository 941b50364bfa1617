#include "connectors/repair/marks.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>

#include "connectors/sql/user_sql.h"
#include "core/values/text.h"
#include "core/values/zone.h"

namespace driftd::repair {
namespace {

using When = DeleteMark::When;

class Marker {
 public:
  Marker(const Context& context, const Target& target) : context_(context), target_(target) {}

  [[nodiscard]] Mark mark(const Column& column, When when) const {
    if (when != When::not_null)
      return with(column, flag(column, when == When::is_true), flag(column, when != When::is_true));
    constexpr std::array kTimes{Kind::timestamp, Kind::date, Kind::text, Kind::untyped};
    if (std::ranges::count(kTimes, column.kind) == 0)
      refuse(fmt::format("the delete mark '{}' has the type {}, which holds no time", column.name, column.type));
    std::string now;
    append_timestamp(local_now(column), false, now);
    return with(column, Text{column.kind == Kind::date ? std::string_view(now).substr(0, now.find(' ')) : now}, Null{});
  }

  [[nodiscard]] Mark soft_delete() const {
    const std::string& setting = context_.spec.soft_delete;
    const std::string enclosed = enclose(setting, target_.endpoint->engine().lexis(), "soft_delete").text;
    const std::string condition = boost::algorithm::trim_copy(enclosed.substr(1, enclosed.size() - 2));
    for (const bool quoted : {true, false}) {
      const Column* found = nullptr;
      std::optional<Mark> mark;
      for (const Column& column : target_.table->info.columns) {
        auto reading = read(condition, column, quoted ? target_.name_of(column) : column.name);
        // Of names that differ only in case, the one that is spelt so.
        if (!reading || (found != nullptr && condition.find(found->name) != std::string::npos)) continue;
        found = &column;
        mark = std::move(reading);
      }
      if (mark) return *mark;
    }
    refuse(
        "soft_delete does not tell what to write: it must be COLUMN, NOT COLUMN, COLUMN = VALUE or COLUMN IS NOT NULL");
  }

 private:
  [[nodiscard]] Moment local_now(const Column& column) const {
    const Moment now = truncated(moment_from(context_.clock.now()), 0);
    const ZoneShift* shift = ZoneShift::between("", column.zoned ? "" : target_.endpoint->spec().timezone);
    return shift != nullptr ? (*shift)(now) : now;
  }

  static Value flag(const Column& column, bool truth) {
    return column.kind == Kind::text ? Value(Text{truth ? "true" : "false"}) : Value(std::int64_t{truth ? 1 : 0});
  }

  [[nodiscard]] Mark with(const Column& column, const Value& deleted, const Value& live) const {
    const auto is_it = [&](const PlannedColumn& planned) { return planned.column.name == column.name; };
    const bool compared = std::ranges::any_of(context_.plan.sides[kTarget].columns, is_it);
    const auto constant = target_.spelling->constant(column, deleted);
    if (!constant || target_.facts(column).generated || (!compared && is_null(live) && !target_.facts(column).nullable))
      refuse(fmt::format("it is unknown what the delete mark '{}' should hold", column.name));
    return {column, *constant, compared ? std::nullopt : target_.spelling->constant(column, live)};
  }

  // Nothing unless the condition is a simple one on that name.
  [[nodiscard]] std::optional<Mark> read(std::string_view condition, const Column& column,
                                         const std::string& name) const {
    if (same_ignoring_case(condition, "NOT " + name)) return mark(column, When::is_false);
    if (!consume(condition, name)) return std::nullopt;
    std::string_view test = trimmed(condition);
    if (same_ignoring_case(test, "IS NOT NULL")) return mark(column, When::not_null);
    if (!test.empty() && !consume(test, "=") && !consume(test, "IS ")) return std::nullopt;
    test = trimmed(test);
    const auto is = [&](std::string_view word) { return same_ignoring_case(test, word); };
    if (test.empty() || is("true") || is("1")) return with(column, std::int64_t{1}, std::int64_t{0});
    if (is("false") || is("0")) return with(column, std::int64_t{0}, std::int64_t{1});
    if (test == "'true'") return with(column, Text{"true"}, Text{"false"});
    if (!test.starts_with('\'') || test.find_first_of("'\\", 1) != test.size() - 1 || !test.ends_with('\''))
      return std::nullopt;
    return with(column, Text{test.substr(1, test.size() - 2)}, Null{});
  }

  const Context& context_;
  const Target& target_;
};

}  // namespace

void require_no_versions(const SidePlan& plan) {
  const auto refuse_versions = [](const Column& column) {
    refuse(fmt::format("the target keeps versions of its rows by '{}', which only its loader can add", column.name));
  };
  if (plan.newest_by) refuse_versions(*plan.newest_by);
  for (const DeleteMark& mark : plan.delete_marks) {
    if (mark.when == When::is_false) refuse_versions(mark.column);
  }
}

std::vector<Mark> marks_of(const Context& context, const Target& target) {
  const Marker marker(context, target);
  std::vector<Mark> marks;
  for (const DeleteMark& mark : context.plan.sides[kTarget].delete_marks)
    marks.push_back(marker.mark(mark.column, mark.when));
  if (context.spec.soft_delete.empty()) return marks;
  Mark own = marker.soft_delete();
  std::erase_if(marks, [&](const Mark& mark) { return mark.column.name == own.column.name; });
  marks.push_back(std::move(own));
  return marks;
}

}  // namespace driftd::repair
