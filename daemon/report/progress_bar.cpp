#include "daemon/report/progress_bar.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "daemon/report/text.h"

namespace driftd {
namespace {

constexpr std::size_t kWidth = 24;

struct StageSpan {
  std::string_view name;
  double begin;
  double end;
};

// In the order of Progress::Stage, each with its usual share of a check.
constexpr std::array<StageSpan, 4> kStages{
    {{"checksum", 0, 0.7}, {"narrow", 0.7, 0.8}, {"compare", 0.8, 0.95}, {"confirm", 0.95, 1}}};

}  // namespace

void ProgressBar::update(const std::string& comparison, const Progress& progress) {
  const std::scoped_lock lock(mutex_);
  running_[comparison] = progress;
}

void ProgressBar::finish(const std::string& comparison) {
  const std::scoped_lock lock(mutex_);
  running_.erase(comparison);
  ++finished_;
}

std::string ProgressBar::line() const {
  const std::scoped_lock lock(mutex_);
  auto done = static_cast<double>(finished_);
  std::string details;
  for (const auto& [comparison, progress] : running_) {
    const StageSpan& stage = kStages.at(static_cast<std::size_t>(progress.stage));
    const double fraction = std::clamp(progress.fraction, 0.0, 1.0);
    done += stage.begin + fraction * (stage.end - stage.begin);
    details += fmt::format("  {}: {} {:.0f}%", printable(comparison), stage.name, 100 * fraction);
  }
  const std::string filled(static_cast<std::size_t>(done * kWidth) / checks_, '#');
  return fmt::format("[{:-<{}}] {}/{}{}", filled, kWidth, finished_, checks_, details);
}

}  // namespace driftd
