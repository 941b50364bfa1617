#pragma once

#include <cstddef>
#include <functional>
#include <stop_token>

#include "core/check.h"
#include "core/steps.h"
#include "core/table_reader.h"

namespace driftd {

// What the stages of one check share.
struct Context {
  ComparisonSpec spec;
  const Clock& clock;
  CheckOptions options;
  std::stop_token stop;
  Stepper stepper{stop};
  TablePair tables;
  Plan plan;

  [[nodiscard]] TableReader& reader(std::size_t side) const { return *tables.readers[side]; }
  [[nodiscard]] Instant source_now() const { return clock.now() + reader(kSource).info().clock_offset; }
  // The watermarks of rows that are in flight now. Nothing when no row can be.
  [[nodiscard]] std::optional<TimeRange> fresh_range() const;
  // Of the larger side, and of the first key column on both sides.
  [[nodiscard]] std::optional<std::uint64_t> estimated_rows() const;
  [[nodiscard]] std::optional<std::pair<std::int64_t, std::int64_t>> key_bounds() const;
  // When both connections next allow a sweep. Nothing if they do now.
  [[nodiscard]] std::optional<Instant> next_sweep_window() const;

  [[nodiscard]] Stepper::Pause pause_for(Duration wait) { return stepper.pause_until(clock.now() + wait); }
  // An unattended check gives way to others, and waits until the load budgets allow a query.
  Steps rest();

  // Runs `count` tasks at once. The first failure stops the others, and is rethrown when all have ended.
  void run_together(std::size_t count, const std::function<void(std::size_t, const std::stop_token&)>& task) const;

  void report(Progress::Stage stage, double fraction) const {
    if (options.on_progress) options.on_progress({stage, fraction});
  }
};

// Opens both tables and plans their comparison.
void open_and_plan(const ComparisonSpec& spec, const Opener& opener, const std::stop_token& stop, TablePair& tables,
                   Plan& plan);

}  // namespace driftd
