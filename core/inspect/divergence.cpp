#include "core/inspect/divergence.h"

#include <algorithm>
#include <cmath>

namespace driftd {
namespace {

constexpr double kLeastShareOfRun = 0.05;
constexpr double kLeastSmoothing = 1e-4;

using Shares = PerSide<double>;
using Sides = PerSide<const Distribution*>;

double share(const Distribution& side, std::uint64_t rows) {
  return static_cast<double>(rows) / static_cast<double>(side.summary.rows);
}

void add_runs_of_bins(const Sides& sides, std::vector<Shares>& classes) {
  std::map<std::int64_t, Shares> bins;
  for (const std::size_t side : kSides) {
    for (const auto& [bin, rows] : sides[side]->spread.bins) bins[bin][side] = share(*sides[side], rows);
  }
  const auto fills_a_run = [](const Shares& shares) {
    return shares[kSource] + shares[kTarget] >= 2 * kLeastShareOfRun;
  };
  bool open = false;
  for (const auto& [bin, shares] : bins) {
    if (!open || fills_a_run(shares)) classes.emplace_back();
    for (const std::size_t side : kSides) classes.back()[side] += shares[side];
    open = !fills_a_run(classes.back());
  }
}

// A side that does not list a value may hold it just too seldom, so it is given as many rows as it can have.
void add_frequent_values(const Sides& sides, std::vector<Shares>& classes) {
  std::map<std::uint64_t, Shares> values;
  PerSide<std::uint64_t> unlisted{};
  for (const std::size_t side : kSides) {
    unlisted[side] = sides[side]->summary.values;
    for (const auto& [label, rows] : sides[side]->spread.frequent) {
      values[label][side] = share(*sides[side], rows);
      unlisted[side] -= std::min(rows, unlisted[side]);
    }
  }
  for (auto& [label, shares] : values) {
    for (const std::size_t side : kSides) {
      if (shares[side] > 0) continue;
      const std::uint64_t assumed = std::min(sides[side]->frequent_from - 1, unlisted[side]);
      unlisted[side] -= assumed;
      shares[side] = share(*sides[side], assumed);
    }
    classes.push_back(shares);
  }
}

void add_nulls_and_rest(const Sides& sides, std::vector<Shares>& classes) {
  Shares nulls{};
  Shares rest{};
  for (const std::size_t side : kSides) {
    nulls[side] = share(*sides[side], sides[side]->summary.rows - sides[side]->summary.values);
    rest[side] = 1 - nulls[side];
    for (const Shares& shares : classes) rest[side] = std::max(rest[side] - shares[side], 0.0);
  }
  classes.insert(classes.end(), {nulls, rest});
}

}  // namespace

std::optional<double> divergence_of(const Distribution& source, const Distribution& target) {
  const std::uint64_t fewer_rows = std::min(source.summary.rows, target.summary.rows);
  if (fewer_rows == 0) return std::nullopt;
  const Sides sides{&source, &target};
  std::vector<Shares> classes;
  add_runs_of_bins(sides, classes);
  add_frequent_values(sides, classes);
  add_nulls_and_rest(sides, classes);
  constexpr double kRoundingError = 1e-12;
  std::erase_if(classes, [](const Shares& shares) { return shares[kSource] + shares[kTarget] < kRoundingError; });

  // Half a row of the smaller side, added to both, so that equal shares of tables of any two sizes stay equal.
  const double smoothing = std::max(0.5 / static_cast<double>(fewer_rows), kLeastSmoothing);
  Shares totals{};
  for (Shares& shares : classes) {
    for (const std::size_t side : kSides) totals[side] += shares[side] += smoothing;
  }
  double divergence = 0;
  for (const Shares& shares : classes) {
    const double expected = shares[kSource] / totals[kSource];
    divergence += expected * std::log(expected / (shares[kTarget] / totals[kTarget]));
  }
  return divergence > 0 ? std::round(divergence * 1e6) / 1e6 : 0;
}

}  // namespace driftd
