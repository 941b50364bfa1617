#include <fmt/format.h>

#include <array>

#include "core/result_json.h"
#include "daemon/http/transport.h"
#include "daemon/pages/frame.h"
#include "daemon/pages/pages.h"
#include "daemon/report/escape.h"
#include "daemon/report/format.h"
#include "daemon/report/html.h"
#include "daemon/report/html_result.h"
#include "daemon/report/wording.h"

namespace driftd::pages {
namespace {

// In the order of Format.
constexpr std::array<std::string_view, kFormatNames.size()> kFormatLabels{"Text", "JSON", "Markdown", "HTML", "CSV"};

std::string actions(const std::string& api, bool paused) {
  std::string links;
  for (std::size_t format = 0; format < kFormatNames.size(); ++format) {
    links +=
        fmt::format(R"(<a href="{}/report?format={}">{}</a>)", api, kFormatNames.at(format), kFormatLabels.at(format));
  }
  return fmt::format(R"(<div class="actions"><nav class="export" aria-label="Export"><span class="note">Export</span>)"
                     R"({}</nav><button id="check" data-url="{}/run"{}>Check now</button></div>)",
                     links, api, paused ? " disabled" : "");
}

std::string schedule(const ComparisonStatus& status, Instant now) {
  return fmt::format("Last run: {} &middot; Next run: {}{}", last_run(status), next_run(status, now),
                     status.checked_by.empty() ? "" : " &middot; Checked by " + html_text(status.checked_by));
}

}  // namespace

std::string comparison_page(const ComparisonStatus& status, Instant now) {
  const CheckResult& result = *status.result;
  const std::string name = http::url_encoded(result.comparison);
  const std::string history = fmt::format("../comparisons/{}/history", name);
  const std::string markup = fmt::format(
      R"(
<header><h1>{title}</h1><span id="badges" data-live>{badges}</span>{actions}</header>
<p id="schedule" class="note"><span id="times" data-live>{schedule}</span> <b id="outcome" role="status"></b></p>
<div id="result" data-live data-history="{history}" data-run="{run}">{summary}</div>
<div id="history">{placeholder}</div>
<div id="findings" data-live>{findings}</div>)",
      fmt::arg("title", html_text(result.comparison)), fmt::arg("badges", badges(status, now)),
      fmt::arg("actions", actions("../api/v1/comparisons/" + name, status.is_paused(now))),
      fmt::arg("schedule", schedule(status, now)), fmt::arg("history", history),
      fmt::arg("run", iso_time(result.started_at)), fmt::arg("summary", html::summary(result)),
      fmt::arg("placeholder",
               html::card("History", fmt::format(R"(<p class="note"><a href="{}">Past runs</a></p>)", history))),
      fmt::arg("findings", html::findings(result)));
  return frame("../", result.comparison + ": " + (status.is_stale(now) ? "STALE" : verdict_of(result)), markup, now);
}

}  // namespace driftd::pages
