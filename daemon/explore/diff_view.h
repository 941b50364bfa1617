#pragma once

#include <string>

#include "core/result.h"

namespace driftd {

struct DiffHeading {
  std::string source;
  std::string target;
  std::string key;
};

// A finished check as `git diff` would show it: the schema and rows first, and the verdict last, next to the prompt.
[[nodiscard]] std::string diff_view(const DiffHeading& heading, const CheckResult& result, bool coloured);

}  // namespace driftd
