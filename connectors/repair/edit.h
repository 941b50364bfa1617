#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/repair/marks.h"
#include "connectors/repair/rows.h"
#include "core/explain/findings.h"

namespace driftd::repair {

// What the stages of one comparison's repair share.
struct Job {
  const Context& context;
  const Target& target;
  Lexis source_lexis;
  ColumnSet expected;       // The columns that may differ in any number of rows.
  std::vector<Mark> marks;  // Left empty when no edit needs them.
  Texts texts;

  [[nodiscard]] const SidePlan& plan() const { return context.plan.sides[kTarget]; }
  [[nodiscard]] const Column& column(std::size_t position) const { return plan().columns[position].column; }
};

// A row of the target, as it was read.
struct Stored {
  Values values;
  std::string unchanged;   // See Spelling::unchanged.
  bool visible = true;     // To the comparison.
  bool admitted = true;    // By `where` and `target_where`, whatever its marks.
  std::size_t copies = 1;  // Of this very row.
};

// One statement.
struct Edit {
  enum class Action : std::uint8_t {
    remove,  // Deletes or marks the row.
    thin,    // Removes all of its copies but one.
    update,
    reveal,  // An update of a row that a mark or a filter hides.
    expel,   // An update that takes the row out of the filter, as the source's has left it.
    insert,
  };

  Action action = Action::update;
  Key key;
  Values source;                                 // Empty for a removal.
  Stored old;                                    // Empty for an insert.
  std::optional<Stored> survivor;                // A duplicate is removed only while this row is there.
  std::map<std::size_t, std::string> constants;  // What is written, by the column's position in the plan.

  [[nodiscard]] bool removes() const { return action == Action::remove || action == Action::thin; }
};

}  // namespace driftd::repair
