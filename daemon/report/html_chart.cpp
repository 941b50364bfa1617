#include "daemon/report/html_chart.h"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/report/escape.h"
#include "daemon/report/wording.h"

namespace driftd::html {
namespace {

// In a drawing 100 units high, with 10 units of width for each bar.
constexpr double kShortest = 3;
constexpr double kTallest = 100 - kShortest * kDriftKinds.size();

std::string stack(const Bar& bar, std::size_t index, std::uint64_t peak) {
  const std::string counts = bar.drift.total() == 0 ? "no drift" : kinds_text(bar.drift);
  std::string markup = fmt::format(R"(<g><title>{}</title><rect class="slot" x="{}" width="8" height="100"/>)",
                                   bar.label.empty() ? "" : html_text(bar.label + ": " + counts), 10 * index + 1);
  double top = 100;
  for (const DriftKind kind : kDriftKinds) {
    if (bar.drift[kind] == 0) continue;
    const double height =
        std::max(kShortest, kTallest * static_cast<double>(bar.drift[kind]) / static_cast<double>(peak));
    top -= height;
    markup += fmt::format(R"(<rect class="{}" x="{}" y="{:.1f}" width="8" height="{:.1f}"/>)", name_of(kind),
                          10 * index + 1, top, height);
  }
  return markup + "</g>";
}

}  // namespace

std::string drift_chart(const std::vector<Bar>& bars, std::string_view description) {
  std::uint64_t peak = 0;
  for (const Bar& bar : bars) peak = std::max(peak, bar.drift.total());
  std::string legend;
  for (const DriftKind kind : kDriftKinds) {
    if (std::ranges::none_of(bars, [kind](const Bar& bar) { return bar.drift[kind] > 0; })) continue;
    legend += fmt::format(R"(<span class="swatch {0}">{0}</span>)", name_of(kind));
  }
  std::string stacks;
  for (std::size_t index = 0; index < bars.size(); ++index) stacks += stack(bars[index], index, peak);
  return fmt::format(R"(<p class="legend"><span>{}</span>{}</p><svg class="chart" viewBox="0 0 {} 100" )"
                     R"(preserveAspectRatio="none" role="img" aria-label="{}">{}</svg>)",
                     peak == 0 ? "No drifted rows" : "Drifted rows, up to " + count_text(peak) + " in a bar", legend,
                     10 * bars.size(), html_text(description), stacks);
}

std::string axis(std::string_view left, std::string_view middle, std::string_view right) {
  return fmt::format(R"(<p class="axis"><span>{}</span><span>{}</span><span>{}</span></p>)", html_text(left),
                     html_text(middle), html_text(right));
}

}  // namespace driftd::html
