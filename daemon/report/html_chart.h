#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/drift.h"

namespace driftd::html {

struct Bar {
  DriftCounts drift;
  std::string label;  // Shown under the pointer, with the counts.
};

// Rows of drift as stacked bars, with a legend. A single row stays visible beside a million.
[[nodiscard]] std::string drift_chart(const std::vector<Bar>& bars, std::string_view description);

// The labels under the two ends of a chart, and between them.
[[nodiscard]] std::string axis(std::string_view left, std::string_view middle, std::string_view right);

}  // namespace driftd::html
