#include "daemon/pages/frame.h"

#include <fmt/format.h>

#include "core/checked.h"
#include "core/result_json.h"
#include "daemon/report/html.h"

namespace driftd::pages {

std::string frame(std::string_view root, std::string_view title, std::string_view markup, Instant now) {
  const std::string bar =
      fmt::format(R"(<a class="brand" href="{0}" data-now="{1}">driftd</a><a href="{0}">Comparisons</a>)"
                  R"(<a href="{0}health">Health</a><a href="{0}metrics">Metrics</a>)",
                  root, iso_time(now));
  return html::document(html::Kind::live, title, bar,
                        fmt::format(R"(<p id="offline" class="card alarming" role="alert" hidden></p>{})", markup));
}

std::string badges(const ComparisonStatus& status, Instant now) {
  const bool stale = status.is_stale(now);
  std::string markup = stale && status.result->state == State::in_sync ? html::badge("unknown", "was in sync")
                                                                       : html::verdict(*status.result);
  if (stale) markup += " " + html::badge("stale", "stale");
  if (status.is_paused(now)) markup += " " + html::badge("unknown", "paused");
  return markup;
}

std::string last_run(const ComparisonStatus& status) {
  return html::moment(!was_checked(*status.result) ? std::nullopt : std::optional(finished_at(*status.result)));
}

std::string next_run(const ComparisonStatus& status, Instant now) {
  if (status.is_paused(now)) return "resumes " + html::moment(status.paused_until);
  return fmt::format(R"(<span class="awaited">{}</span>)", html::moment(status.next_run));
}

}  // namespace driftd::pages
