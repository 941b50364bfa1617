#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "daemon/pages/frame.h"
#include "daemon/pages/pages.h"
#include "daemon/report/escape.h"
#include "daemon/report/html.h"
#include "daemon/report/html_chart.h"
#include "daemon/report/html_result.h"
#include "daemon/report/text.h"
#include "daemon/report/wording.h"

namespace driftd::pages {
namespace {

using Runs = std::vector<CheckResult>;

constexpr std::size_t kFewestSlots = 30;
constexpr std::size_t kListedChanges = 5;

std::string label_of(const CheckResult& run) {
  return fmt::format("{}, {}", time_text(run.started_at), verdict_of(run));
}

// A mark for each run, and none for the time between two: a daemon that was down proved nothing.
std::string timeline(const Runs& runs, std::size_t slots) {
  std::string legend;
  for (const State state : kStates) {
    if (std::ranges::count(runs, state, &CheckResult::state) == 0) continue;
    legend += fmt::format(R"(<span class="swatch {}">{}</span>)", name_of(state), spaced(name_of(state)));
  }
  std::string marks;
  for (std::size_t age = 0; age < slots; ++age) {
    const bool ran = age < runs.size();
    marks +=
        fmt::format(R"(<rect class="{}" x="{}" width="8" height="10"><title>{}</title></rect>)",
                    ran ? name_of(runs[age].state) : "slot", 10 * (slots - age) - 9, ran ? label_of(runs[age]) : "");
  }
  return fmt::format(
      R"(<p class="legend"><span>State of each run</span>{}</p><svg class="timeline" viewBox="0 0 {} 10" )"
      R"(preserveAspectRatio="none" role="img" aria-label="The state of each run">{}</svg>)",
      legend, 10 * slots, marks);
}

std::string trend(const Runs& runs, std::size_t slots) {
  if (std::ranges::all_of(runs, [](const CheckResult& run) { return run.drift.total() == 0; })) return {};
  std::vector<html::Bar> bars(slots - runs.size());
  for (const CheckResult& run : runs | std::views::reverse) bars.push_back({run.drift, label_of(run)});
  return html::drift_chart(bars, "Drifted rows at each run");
}

// The timeline in words, newest first.
std::string changes(const Runs& runs) {
  std::string items;
  for (std::size_t age = 0, listed_changes = 0; age < runs.size() && listed_changes < kListedChanges; ++age) {
    if (age + 1 < runs.size() && runs[age + 1].state == runs[age].state) continue;
    if (age + 1 == kChartedRuns) break;  // That state may have begun earlier.
    items += fmt::format("<li>{} {}", html::verdict(runs[age]), html::moment(runs[age].started_at));
    ++listed_changes;
  }
  return items.empty() ? "" : fmt::format(R"(<ol class="changes" aria-label="Changes of state">{}</ol>)", items);
}

std::string page(const std::string& name, const std::string& markup, Instant now) {
  return frame("../../", name,
               fmt::format(R"(<header><h1>{}</h1></header><div id="history" data-live>{}</div>)", html_text(name),
                           html::card("History", markup)),
               now);
}

}  // namespace

std::string history_page(const std::string& name, const Runs& runs, Instant now) {
  if (runs.empty()) return page(name, R"(<p class="note">No run is recorded yet.</p>)", now);
  const std::size_t slots = std::max(runs.size(), kFewestSlots);
  const std::string extent = fmt::format("{} since {}", counted(runs.size(), "run"), time_text(runs.back().started_at));
  return page(name, timeline(runs, slots) + trend(runs, slots) + html::axis(extent, "", "latest") + changes(runs), now);
}

std::string no_history_page(const std::string& name, std::string_view cause, Instant now) {
  return page(name, fmt::format(R"(<p class="note unavailable">The history is unavailable: {}</p>)", html_text(cause)),
              now);
}

}  // namespace driftd::pages
