#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "daemon/http/transport.h"
#include "daemon/pages/frame.h"
#include "daemon/pages/pages.h"
#include "daemon/report/escape.h"
#include "daemon/report/html.h"
#include "daemon/report/text.h"
#include "daemon/report/wording.h"

namespace driftd::pages {
namespace {

using Snapshots = std::vector<StatusBoard::Snapshot>;

// The groups that /health counts as trouble come first, and staleness outranks the quieter states.
std::string_view group_of(const ComparisonStatus& status, Instant now) {
  const State state = status.result->state;
  return state > State::lagging && status.is_stale(now) ? "stale" : name_of(state);
}

constexpr std::array<std::string_view, 7> kGroups{"error",   "drift",   "lagging", "stale",
                                                  "pending", "unknown", "in_sync"};

std::string filter_buttons(const Snapshots& comparisons, Instant now) {
  std::string markup;
  for (const std::string_view group : kGroups) {
    const auto count = std::ranges::count(comparisons, group, [now](const auto& each) { return group_of(*each, now); });
    markup += fmt::format(R"(<button class="{0}{1}" data-state="{0}" aria-pressed="false"><b>{2}</b> {3}</button>)",
                          group, count == 0 ? " zero" : "", fmt::group_digits(count), spaced(group));
  }
  return markup;
}

std::string row(const ComparisonStatus& status, Instant now) {
  const CheckResult& result = *status.result;
  return fmt::format(R"(<tr data-group="{}"><th scope="row"><a href="comparisons/{}">{}</a><td>{}<td class="gist">{})"
                     R"(<td data-label="Verified">{}<td data-label="Last run">{}<td data-label="Next run">{})"
                     "\n",
                     group_of(status, now), http::url_encoded(result.comparison), html_text(result.comparison),
                     badges(status, now), html_text(gist_of(result)), html::moment(result.verified_through),
                     last_run(status), next_run(status, now));
}

}  // namespace

std::string fleet_page(Snapshots comparisons, Instant now) {
  std::ranges::stable_sort(comparisons, is_worse, [](const auto& each) -> const CheckResult& { return *each->result; });
  std::ranges::stable_sort(comparisons, {},
                           [now](const auto& each) { return std::ranges::find(kGroups, group_of(*each, now)); });
  std::string rows;
  for (const auto& status : comparisons) rows += row(*status, now);
  const std::string title = counted(comparisons.size(), "comparison");
  return frame("./", title,
               fmt::format(R"page(
<header><h1 id="title" data-live>{}</h1><span id="matches" class="note" role="status"></span>
<input id="search" type="search" placeholder="Search names and findings ( / )" aria-label="Search"></header>
<div id="states" class="states" role="group" aria-label="Show only one state" data-live>{}</div>
<div id="fleet" class="card" data-live><table class="fleet">
<thead><tr><th>Comparison<th>State<th>Findings<th>Verified through<th>Last run<th>Next run<tbody>
{}</table></div>)page",
                           title, filter_buttons(comparisons, now), rows),
               now);
}

}  // namespace driftd::pages
