#include "connectors/repair/statements.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace driftd::repair {
namespace {

std::string all_of(const std::vector<std::string>& terms) {
  return terms.empty() ? "1 = 1" : fmt::to_string(fmt::join(terms, " AND "));
}

class Statement {
 public:
  Statement(const Job& job, const Edit& edit)
      : job_(job),
        edit_(edit),
        target_(job.target),
        dialect_(*job.target.table->dialect),
        relation_(job.target.table->relation),
        phrases_(job.target.spelling->phrases()) {}

  [[nodiscard]] std::string removal() const {
    std::string condition = match(edit_.old);
    if (edit_.survivor) condition += fmt::format(" AND {} > 0", count_of(match(*edit_.survivor)));
    if (edit_.action == Edit::Action::thin) {
      const auto surplus = target_.spelling->some_of(condition, edit_.old.copies - 1);
      if (!surplus)
        refuse(fmt::format("a column hides the row numbers that tell the rows of {} apart", key_text(edit_.key)));
      condition = fmt::format("{} = {} AND {}", count_of(condition), edit_.old.copies, *surplus);
    }
    if (job_.marks.empty()) return fmt::format("DELETE FROM {} WHERE {}", relation_, condition);
    std::vector<std::string> assignments;
    assignments.reserve(job_.marks.size());
    for (const Mark& mark : job_.marks) assignments.push_back(assignment(mark.column, mark.deleted));
    return update(assignments, condition);
  }

  [[nodiscard]] std::string update() const {
    std::vector<std::string> assignments;
    for (std::size_t position = 0; position < job_.plan().columns.size(); ++position) {
      const Column& column = job_.column(position);
      if (const auto written = edit_.constants.find(position); written != edit_.constants.end()) {
        assignments.push_back(assignment(column, written->second));
      } else if (target_.facts(column).stamped) {
        assignments.push_back(assignment(column, target_.name_of(column)));
      }
    }
    std::string condition = match(edit_.old);
    if (edit_.action != Edit::Action::reveal) return update(assignments, condition);
    for (const Mark& mark : job_.marks) {
      if (mark.live) assignments.push_back(assignment(mark.column, *mark.live));
    }
    // A loader may have added a live row beside the marked one.
    if (!job_.plan().unique) condition += fmt::format(" AND {} = 1", count_of(has_key(stored_key(edit_.old))));
    return update(assignments, condition);
  }

  [[nodiscard]] std::string insert() const {
    std::vector<std::string> names;
    std::vector<std::string> values;
    bool identity = false;
    const auto add = [&](const Column& column, const std::string& constant) {
      names.push_back(target_.name_of(column));
      values.push_back(constant);
      identity = identity || target_.facts(column).identity;
    };
    for (const auto& [position, constant] : edit_.constants) add(job_.column(position), constant);
    for (const Mark& mark : job_.marks) {
      if (mark.live) add(mark.column, *mark.live);
    }
    return fmt::format("{0} INTO {1} ({2}){3} SELECT {4}{5} WHERE NOT EXISTS (SELECT 1 FROM {1} WHERE {6})",
                       phrases_.insert, relation_, fmt::join(names, ", "), identity ? phrases_.overriding : "",
                       fmt::join(values, ", "), phrases_.no_table, has_key(edit_.constants));
  }

 private:
  using Constants = std::map<std::size_t, std::string>;

  [[nodiscard]] std::string assignment(const Column& column, const std::string& value) const {
    return fmt::format("{} = {}", target_.name_of(column), value);
  }

  [[nodiscard]] std::string update(const std::vector<std::string>& assignments, const std::string& condition) const {
    return fmt::format("{} {} SET {} WHERE {}", phrases_.update, relation_, fmt::join(assignments, ", "), condition);
  }

  // MySQL lets a statement read the table that it changes only through a derived one.
  [[nodiscard]] std::string count_of(const std::string& condition) const {
    return fmt::format("(SELECT n FROM (SELECT count(*) AS n FROM {} WHERE {}) AS counted)", relation_, condition);
  }

  // A type that driftd reads as text may have no = at all.
  [[nodiscard]] bool has_equality(const Column& column) const {
    const auto indexes_it = [&](const auto& index) { return std::ranges::count(index.second, column.name) > 0; };
    return !column.array && column.kind != Kind::json &&
           (column.kind != Kind::unknown || std::ranges::any_of(target_.unique, indexes_it));
  }

  [[nodiscard]] std::string equals(const Column& column, const std::string& constant) const {
    return constant == "NULL" ? target_.name_of(column) + " IS NULL" : assignment(column, constant);
  }

  [[nodiscard]] Constants stored_key(const Stored& row) const {
    Constants constants;
    for (std::size_t position = 0; position < job_.plan().key_size; ++position) {
      const Column& column = job_.column(position);
      const auto constant =
          has_equality(column) ? target_.spelling->constant(column, row.values[position]) : std::nullopt;
      if (constant) constants[position] = *constant;
    }
    return constants;
  }

  // The key only leads an index to the row. Its guard, which no collation can loosen, picks it.
  [[nodiscard]] std::string match(const Stored& row) const {
    std::vector<std::string> terms;
    for (const auto& [position, constant] : stored_key(row)) terms.push_back(equals(job_.column(position), constant));
    terms.push_back(row.unchanged);
    return all_of(terms);
  }

  // By the comparison's rules, not by the column's collation.
  [[nodiscard]] std::string has_key(const Constants& constants) const {
    std::vector<std::string> terms;
    for (const auto& [position, constant] : constants) {
      if (position >= job_.plan().key_size) break;
      const auto& [column, rule] = job_.plan().columns[position];
      const bool spelt = column.kind == Kind::text && constant != "NULL";
      const bool folds = spelt && (rule.tolerance.ignore_case || rule.form == Form::uuid);
      const bool trims = spelt && rule.tolerance.trim;
      const auto comparable = [&](const std::string& value) {
        std::string text = dialect_.as_text(value);
        if (trims || (spelt && rule.padded)) text = fmt::format("{}({})", trims ? "trim" : "rtrim", text);
        return dialect_.binary_collated(folds ? fmt::format("lower({})", text) : text);
      };
      const bool direct = has_equality(column) || constant == "NULL";
      if (direct && !folds && !trims) terms.push_back(equals(column, constant));
      if (direct && !spelt) continue;
      terms.push_back(fmt::format("{} = {}", comparable(target_.name_of(column)),
                                  comparable(direct ? constant : target_.as_stored(column, constant))));
    }
    return all_of(terms);
  }

  const Job& job_;
  const Edit& edit_;
  const Target& target_;
  const Dialect& dialect_;
  const std::string& relation_;
  Phrases phrases_;
};

}  // namespace

std::string statement_of(const Job& job, const Edit& edit) {
  const Statement statement(job, edit);
  if (edit.removes()) return statement.removal() + ";\n";
  return (edit.action == Edit::Action::insert ? statement.insert() : statement.update()) + ";\n";
}

}  // namespace driftd::repair
