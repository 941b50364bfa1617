#include "daemon/http/status_page.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/result_json.h"
#include "daemon/http/markup.h"
#include "daemon/http/transport.h"
#include "daemon/report/text.h"
#include "daemon/status/findings.h"

namespace driftd::http {
namespace {

constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="refresh" content="10">
<title>driftd</title>
<style>
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
table { width: 100%; border-collapse: collapse }
th, td { padding: .4rem 1rem .4rem 0; border-bottom: 1px solid #8884; text-align: left; vertical-align: top }
td { overflow-wrap: break-word }
time, .tag { white-space: nowrap }
.tag { padding: .1rem .5rem; border-radius: .3rem; color: #fff; background: #656d76 }
.in_sync { background: #1a7f37 }
.drift, .error { background: #cf222e }
.lagging, .stale { background: #9a6700 }
</style>
<h1>driftd</h1>
)";

std::string time_cell(std::optional<Instant> time) {
  return time ? fmt::format("<time>{:%F %T}</time>", std::chrono::floor<std::chrono::seconds>(*time)) : "&ndash;";
}

std::string tag(std::string_view name) { return fmt::format(R"(<span class="tag {0}">{0}</span> )", name); }

std::string row(const ComparisonStatus& status, Instant now) {
  const CheckResult& result = *status.result;
  std::string tags = tag(name_of(result.state));
  if (status.is_stale(now)) tags += tag("stale");
  if (status.is_paused(now)) tags += tag("paused");
  const bool has_run = result.state != State::unknown;
  return fmt::format("<tr><td><a href=\"api/v1/comparisons/{}\">{}</a><td>{}<td>{}<td>{}<td>{}<td>{}\n",
                     url_encoded(result.comparison), escape_markup(printable(result.comparison)), tags,
                     escape_markup(printable(findings_of(result))), time_cell(result.verified_through),
                     time_cell(has_run ? std::optional(finished_at(result)) : std::nullopt),
                     time_cell(status.next_run));
}

}  // namespace

std::string status_page(std::vector<StatusBoard::Snapshot> comparisons, Instant now) {
  std::ranges::stable_sort(
      comparisons, {}, [&](const auto& status) { return std::pair(status->result->state, !status->is_stale(now)); });
  std::string page = fmt::format(
      "{}<p>{} as of {}. Times are in UTC. <a href=\"health\">Health</a> &middot; <a href=\"metrics\">Metrics</a></p>\n"
      "<table>\n<tr><th>Comparison<th>State<th>Findings<th>Verified through<th>Last run<th>Next run\n",
      kHead, counted(comparisons.size(), "comparison"), time_cell(now));
  for (const auto& status : comparisons) page += row(*status, now);
  return page + "</table>\n</html>\n";
}

}  // namespace driftd::http
