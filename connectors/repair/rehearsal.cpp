#include "connectors/repair/rehearsal.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "connectors/repair/conversion.h"
#include "core/error.h"

namespace driftd::repair {
namespace {

constexpr std::size_t kRowsPerQuery = 200;  // SQLite takes 500 SELECTs in one.
constexpr std::size_t kBytesPerQuery = 1U << 20U;

// The value of one expression over rows of constants.
class Trial {
 public:
  Trial(Job& job, std::string expression, Kind kind) : job_(job), expression_(std::move(expression)), kind_(kind) {}

  // `list` is a select list, with the same names for each row. Returns the row's number.
  std::size_t add(const std::string& list) {
    rows_.push_back(fmt::format("SELECT {} AS driftd_row, {}", rows_.size(), list));
    return rows_.size() - 1;
  }

  // Returns the number of a row for which the target fails, if there is one.
  [[nodiscard]] std::optional<std::size_t> run() {
    results.resize(rows_.size());
    for (std::size_t begin = 0, end = 0; begin < rows_.size(); begin = end) {
      for (std::size_t bytes = 0; end < std::min(rows_.size(), begin + kRowsPerQuery) && bytes < kBytesPerQuery;)
        bytes += rows_[end++].size();
      if (succeeds(begin, end)) continue;
      for (std::size_t row = begin; row < end; ++row) {
        if (!succeeds(row, row + 1)) return row;
      }
    }
    return std::nullopt;
  }

  Values results;

 private:
  bool succeeds(std::size_t begin, std::size_t end) {
    // A filter may name its columns after the table.
    const std::string& name = job_.target.table->info.name;
    const Query query{.sql = fmt::format("SELECT driftd_row, {} FROM ({}) AS {}", expression_,
                                         fmt::join(std::span(rows_).subspan(begin, end - begin), " UNION ALL "),
                                         job_.target.table->dialect->identifier(name.substr(name.find('.') + 1))),
                      .purpose = Query::Purpose::summary,
                      .kinds = {Kind::integer, kind_}};
    try {
      job_.target.endpoint->run(query, job_.context.stop, [&](std::span<const Value> values) {
        results.at(static_cast<std::size_t>(std::get<std::int64_t>(values[0]))) = job_.texts.copy_of(values[1]);
      });
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::query && error.kind() != ErrorKind::schema) throw;
      return false;
    }
    return true;
  }

  Job& job_;
  std::string expression_;
  Kind kind_;
  std::vector<std::string> rows_;
};

[[noreturn]] void refuse_value(const Job& job, const Edit& edit, std::size_t position) {
  const Column& column = job.column(position);
  const bool null = is_null(edit.source[position]);
  refuse(
      fmt::format("the target's column '{}' ({}) cannot hold the source's {} for the key {}; change the column, or "
                  "exclude it",
                  column.name, column.type, null ? "NULL" : "value", key_text(edit.key)));
}

std::string constant_for(Job& job, const Edit& edit, std::size_t position) {
  const Column& column = job.column(position);
  Value value = converted(job.context, position, edit.source[position], job.texts);
  if (is_null(value) && !job.target.facts(column).nullable) {
    const auto& [from, rule] = job.context.plan.sides[kSource].columns[position];
    if (from.filled_expression.empty() && !rule.tolerance.empty_is_null) refuse_value(job, edit, position);
    value = Text{""};
  }
  auto constant = job.target.spelling->constant(column, value);
  if (!constant) refuse_value(job, edit, position);
  return std::move(*constant);
}

std::string named(const Job& job, const Column& column, const std::string& constant) {
  return fmt::format("{} AS {}", job.target.as_stored(column, constant), job.target.name_of(column));
}

void rehearse_values(Job& job, std::vector<Edit>& edits) {
  std::vector<Values> outcomes(edits.size(), Values(job.plan().columns.size()));
  for (std::size_t position = 0; position < job.plan().columns.size(); ++position) {
    const Column& column = job.column(position);
    Trial trial(job, job.target.table->dialect->delivered(column), column.array ? Kind::text : column.kind);
    std::map<std::string_view, std::size_t> rows;  // By constant.
    std::vector<const Edit*> firsts;
    for (Edit& edit : edits) {
      if (!edit.constants.contains(position)) continue;
      const std::string& constant = edit.constants[position] = constant_for(job, edit, position);
      if (rows.contains(constant)) continue;
      rows[constant] = trial.add(named(job, column, constant));
      firsts.push_back(&edit);
    }
    if (const auto failed = trial.run()) refuse_value(job, *firsts[*failed], position);
    for (std::size_t index = 0; index < edits.size(); ++index) {
      if (const auto written = edits[index].constants.find(position); written != edits[index].constants.end())
        outcomes[index][position] = trial.results[rows.at(written->second)];
    }
  }
  for (std::size_t index = 0; index < edits.size(); ++index) {
    const Edit& edit = edits[index];
    if (edit.constants.empty()) continue;
    for (const std::size_t position : unequal_columns(job.context.plan, edit.source, outcomes[index])) {
      if (edit.constants.contains(position)) refuse_value(job, edit, position);
    }
  }
}

void rehearse_filter(Job& job, const std::vector<Edit>& edits) {
  if (job.plan().filter.empty()) return;
  Trial trial(job, fmt::format("CASE WHEN {} THEN 1 ELSE 0 END", job.plan().filter), Kind::integer);
  std::vector<const Edit*> crossing;
  for (const Edit& edit : edits) {
    if (edit.removes() || edit.action == Edit::Action::update) continue;
    std::vector<std::string> list;
    list.reserve(job.plan().columns.size() + job.marks.size());
    for (std::size_t position = 0; position < job.plan().columns.size(); ++position)
      list.push_back(named(job, job.column(position), constant_for(job, edit, position)));
    for (const Mark& mark : job.marks) {
      if (mark.live) list.push_back(named(job, mark.column, *mark.live));
    }
    trial.add(fmt::to_string(fmt::join(list, ", ")));
    crossing.push_back(&edit);
  }
  if (const auto failed = trial.run()) {
    refuse(fmt::format("the target's filter reads a column that is not compared, so it may leave out the key {}",
                       key_text(crossing[*failed]->key)));
  }
  for (std::size_t row = 0; row < crossing.size(); ++row) {
    const bool admitted = std::get<std::int64_t>(trial.results[row]) == 1;
    if (admitted != (crossing[row]->action == Edit::Action::expel)) continue;
    refuse(fmt::format("the filters of the two sides disagree on the source's row with the key {}",
                       key_text(crossing[row]->key)));
  }
}

}  // namespace

void rehearse(Job& job, std::vector<Edit>& edits) {
  rehearse_values(job, edits);
  rehearse_filter(job, edits);
}

}  // namespace driftd::repair
