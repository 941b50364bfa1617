#include "daemon/explore/diff_view.h"

#include <fmt/format.h>

#include <optional>

#include "daemon/report/colour.h"
#include "daemon/report/sections.h"
#include "daemon/report/text.h"
#include "daemon/report/wording.h"

namespace driftd {
namespace {

class View {
 public:
  View(const CheckResult& result, bool coloured) : result_(result), coloured_(coloured) {}

  std::string text(const DiffHeading& heading) && {
    line(Style::bold, "--- " + heading.source);
    line(Style::bold, "+++ " + heading.target);
    text_ += printable("key: " + heading.key) + '\n';
    if (!result_.schema_changes.empty()) hunk("schema");
    for (const SchemaChange& change : result_.schema_changes) add(change);
    for (const RowDiff& row : result_.explanation.rows) add(row);
    if (const std::uint64_t shown = result_.explanation.rows.size(); shown > 0 && shown < result_.drift.total())
      text_ += fmt::format("... and {} more; --limit N shows N rows\n", count_text(result_.drift.total() - shown));
    for (const Section& section : {causes_section(result_), columns_section(result_), statistics_section(result_)}) {
      if (!section.empty()) text_ += '\n' + render_table(section.table, Format::text);
    }
    add_verdict();
    return std::move(text_);
  }

 private:
  void line(Style style, std::string_view text) { text_ += painted(coloured_, style, printable(text)) + '\n'; }
  void hunk(std::string_view title) { line(Style::cyan, fmt::format("@@ {} @@", title)); }

  void sides(const std::string& label, const std::optional<std::string>& source,
             const std::optional<std::string>& target) {
    if (source && !source->empty()) line(Style::red, fmt::format("- {}{}", label, *source));
    if (target && !target->empty()) line(Style::green, fmt::format("+ {}{}", label, *target));
  }

  void add(const SchemaChange& change) {
    using enum SchemaChange::Kind;
    const std::string label = change.column + ": ";
    if (change.kind == renamed) {
      sides("", change.source,
            fmt::format("{} (renamed? --map {}={} compares them)", change.target, change.source, change.target));
    } else {
      sides(label, change.source, change.target + (change.kind == narrowed ? " (narrower)" : ""));
    }
  }

  void add(RowDiff row) {
    const std::vector<std::string>& names = result_.explanation.key_columns;
    // Without a key, both sides may have the row, and one has it more often.
    if (names.empty()) (row.kind == DriftKind::missing ? row.target : row.source).reset();
    const std::string key = names.size() > 1 ? fmt::format("({})", listed(names)) : listed(names);
    hunk(names.empty() ? std::string(name_of(row.kind))
                       : fmt::format("{} {} = {}", name_of(row.kind), key, key_text(row.key)));
    for (const ValuePair& pair : pairs_of(row, result_.explanation.columns))
      sides(pair.column.empty() ? "" : pair.column + ": ", pair.source, pair.target);
  }

  void add_verdict() {
    text_ += '\n';
    const bool in_sync = result_.state == State::in_sync;
    line(in_sync ? Style::green : (result_.state == State::drift ? Style::red : Style::yellow), verdict_of(result_));
    for (const Fact& fact : facts_of(result_)) {
      if (fact.label != "as of") text_ += printable(fmt::format("  {:<14}{}", fact.label, fact.value)) + '\n';
    }
  }

  const CheckResult& result_;
  bool coloured_;
  std::string text_;
};

}  // namespace

std::string diff_view(const DiffHeading& heading, const CheckResult& result, bool coloured) {
  return View(result, coloured).text(heading);
}

}  // namespace driftd
