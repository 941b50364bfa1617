#pragma once

#include <cstddef>

#include "connectors/repair/rows.h"

namespace driftd::repair {

// A source's value in the terms of the target's column: its type, its time zone and its precision. One that has no
// such form stays as it is, so only the target can tell whether it holds the result.
[[nodiscard]] Value converted(const Context& context, std::size_t column, const Value& value, Texts& texts);

}  // namespace driftd::repair
