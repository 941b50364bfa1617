#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/repair/target.h"
#include "core/context.h"

namespace driftd::repair {

// A column of the target that says whether a row is deleted, and its constants.
struct Mark {
  Column column;
  std::string deleted;
  std::optional<std::string> live;  // Nothing where the column is compared, so that the source's value serves.
};

// Refuses a table in which a change is a new row.
void require_no_versions(const SidePlan& plan);

// The loaders' marks and that of `soft_delete`. Refuses a condition that does not tell what to write.
[[nodiscard]] std::vector<Mark> marks_of(const Context& context, const Target& target);

}  // namespace driftd::repair
