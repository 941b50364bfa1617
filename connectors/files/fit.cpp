#include "connectors/files/fit.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "connectors/files/notation.h"

namespace driftd::files {
namespace {

constexpr std::size_t kMostSampledRows = 10'000;
constexpr std::size_t kMostSampledCells = 200'000;

// A key tells rows from titles and padding. Without one, any line may be a row.
void require_certain_rows(const Access& access, const Layout& layout) {
  if (!layout.doubtful_titles.empty()) {
    access.fail(ErrorKind::schema,
                layout.doubtful_titles + ": its first lines may be titles or the rows of one column; set `skip_lines`");
  }
  if (layout.skipped_rows.empty()) return;
  for (const auto& row : access.fetch(layout.skipped_rows + " LIMIT 1")) {
    access.fail(ErrorKind::schema, row[0] +
                                       " has rows whose cells are all empty, which without a key may be rows of NULLs; "
                                       "set `empty_rows` to keep or skip, or name a key");
  }
}

void require_usual_notation(const Access& access, FileSet& files, const std::string& filter,
                            const std::vector<const PlannedColumn*>& columns) {
  std::vector<std::string> list;
  list.reserve(columns.size());
  for (const PlannedColumn* planned : columns) list.push_back(fmt::format("left({}, 100)", planned->column.expression));
  const std::size_t most_rows = std::min(kMostSampledRows, kMostSampledCells / columns.size());
  TextRows rows = access.fetch(fmt::format("SELECT {} FROM {} WHERE {} LIMIT {}", fmt::join(list, ", "), files.view(),
                                           filter.empty() ? "true" : filter, most_rows));
  std::vector<std::string> faults;
  std::vector<std::string> cells(rows.size());
  for (std::size_t index = 0; index < columns.size(); ++index) {
    for (std::size_t row = 0; row < rows.size(); ++row) cells[row] = std::move(rows[row][index]);
    if (std::string fault = foreign_notation(*columns[index], cells); !fault.empty())
      faults.push_back(std::move(fault));
  }
  if (faults.empty()) return;
  access.fail(ErrorKind::schema,
              fmt::format("in {}, {}. driftd does not guess: put the expression that is right under the column's name "
                          "in `target_expressions`, or in `source_expressions` if this is the source",
                          files.table(), fmt::join(faults, "; ")));
}

}  // namespace

void FitCheck::require(FileSet& files, const SidePlan& plan, const Access& access) {
  const auto survey = files.survey();
  if (!survey->layout.typeless) return;
  const std::scoped_lock lock(mutex_);
  std::vector<const PlannedColumn*> columns;
  for (const PlannedColumn& planned : plan.columns) {
    const bool as_stored = planned.column.expression == quoted_name(planned.column.name);
    if (as_stored && has_notation(planned) && !fitting_columns_.contains(planned.column.name))
      columns.push_back(&planned);
  }
  try {
    if (plan.multiset && !rows_fit_) require_certain_rows(access, survey->layout);
    if (!columns.empty()) require_usual_notation(access, files, plan.filter, columns);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::query || error.kind() == ErrorKind::schema)
      files.require_intact(access.endpoint, access.stop);
    throw;
  }
  rows_fit_ = rows_fit_ || plan.multiset;
  for (const PlannedColumn* planned : columns) fitting_columns_.insert(planned->column.name);
}

}  // namespace driftd::files
