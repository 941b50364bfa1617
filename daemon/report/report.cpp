#include "daemon/report/report.h"

#include <utility>

#include "core/result_json.h"
#include "daemon/report/colour.h"
#include "daemon/report/csv.h"
#include "daemon/report/html.h"
#include "daemon/report/markdown.h"
#include "daemon/report/output.h"
#include "daemon/report/text.h"

namespace driftd {
namespace {

bool streams(Format format) { return format != Format::markdown && format != Format::html; }

std::string part_of(Format format, const CheckResult& result, bool first, bool coloured) {
  if (format == Format::json) return to_json(result) + '\n';
  if (format == Format::csv) return std::string(first ? kCsvHeader : "") + result_csv(result);
  return (first ? "" : "\n") + result_text(result, coloured);
}

}  // namespace

std::string report_of(Format format, std::span<const CheckResult> results) {
  if (!streams(format)) return format == Format::html ? html::report(results) : markdown_report(results);
  std::string text;
  for (const CheckResult& result : results) text += part_of(format, result, text.empty(), false);
  return text;
}

void ReportWriter::add(const CheckResult& result) {
  if (streams(format_)) {
    print_out(part_of(format_, result, !std::exchange(begun_, true), wants_colour()));
  } else {
    held_.push_back(result);
  }
}

void ReportWriter::finish() { print_out(report_of(format_, held_)); }

}  // namespace driftd
