#include "core/explain/bunching.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace driftd {
namespace {

constexpr std::size_t kMostLandmarks = 32'768;
constexpr std::size_t kMostUnsorted = 65'536;
constexpr std::uint64_t kSmallestWithoutLandmarks = 100;  // Fewer may just have had buckets to themselves.
constexpr double kChance = 0.002;

// The logarithm of the number of ways to choose `part` of `all`.
double log_ways(double all, double part) {
  int sign = 0;
  return ::lgamma_r(all + 1, &sign) - ::lgamma_r(part + 1, &sign) - ::lgamma_r(all - part + 1, &sign);
}

}  // namespace

// By the odds that so many of the missing rows would share some window, were they shuffled among the others.
bool is_beyond_chance(Window window, Window all) {
  if (window.missing < kSmallestBunch) return false;
  const auto bunched = static_cast<double>(window.missing);
  const auto missing = static_cast<double>(all.missing);
  const auto present = static_cast<double>(all.present);
  const double odds = std::log(present + 1) + log_ways(bunched + static_cast<double>(window.present), bunched) +
                      log_ways(missing, bunched) - log_ways(missing + present, bunched);
  return all.present == 0 || odds < std::log(kChance);
}

void Bunching::add_landmark(std::string position) {
  landmarks_.push_back(std::move(position));
  if (landmarks_.size() < kMostLandmarks) return;
  for (std::size_t index = 1; index < kMostLandmarks / 2; ++index) landmarks_[index] = std::move(landmarks_[2 * index]);
  landmarks_.resize(kMostLandmarks / 2);
  stride_ *= 2;
}

void Bunching::add_missing(std::string position) {
  ++missing_;
  unsorted_.push_back(std::move(position));
  if (unsorted_.size() == kMostUnsorted) sort_out();
}

void Bunching::sort_out() {
  if (!std::exchange(sorted_, true)) std::ranges::sort(landmarks_);
  for (const std::string& position : unsorted_) {
    const auto next = std::ranges::lower_bound(landmarks_, position);
    const bool tied = next != landmarks_.end() && *next == position;
    Bunch& stretch = stretches_[(2 * static_cast<std::size_t>(next - landmarks_.begin())) + (tied ? 1 : 0)];
    if (stretch.rows == 0 || position < stretch.first) stretch.first = position;
    if (stretch.rows == 0 || position > stretch.last) stretch.last = position;
    ++stretch.rows;
  }
  unsorted_.clear();
}

std::vector<Bunching::Bunch> Bunching::bunches(std::size_t slack) {
  if (missing_ < (landmarks_.empty() ? kSmallestWithoutLandmarks : kSmallestBunch)) return {};
  sort_out();
  std::vector<Bunch> found;
  for (auto at = stretches_.begin(); at != stretches_.end();) {
    const std::size_t landmarks_before = at->first / 2;
    std::size_t landmarks_passed = landmarks_before;
    Bunch bunch{.first = at->second.first};
    for (; at != stretches_.end() && at->first / 2 <= landmarks_passed + slack; ++at) {
      bunch.last = at->second.last;
      bunch.rows += at->second.rows;
      landmarks_passed =
          static_cast<std::size_t>(std::ranges::upper_bound(landmarks_, bunch.last) - landmarks_.begin());
    }
    if (is_beyond_chance({bunch.rows, landmarks_passed - landmarks_before}, {missing_, landmarks_.size()}))
      found.push_back(std::move(bunch));
  }
  return found;
}

}  // namespace driftd
