#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/result.h"
#include "daemon/report/format.h"

namespace driftd {

// A whole document, which ends with a newline.
[[nodiscard]] std::string report_of(Format format, std::span<const CheckResult> results);

// Writes a run's results to standard output. Text, JSON and CSV go out as they are added, and text is coloured on a
// terminal. Markdown and HTML put the worst first, so they wait for finish(). Throws Error when a write fails.
class ReportWriter {
 public:
  explicit ReportWriter(Format format) : format_(format) {}

  void add(const CheckResult& result);
  // Call once, after the last result.
  void finish();

 private:
  Format format_;
  bool begun_ = false;
  std::vector<CheckResult> held_;
};

}  // namespace driftd
