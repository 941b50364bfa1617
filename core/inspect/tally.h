#pragma once

#include "core/inspect/aggregates.h"
#include "core/table_reader.h"

namespace driftd {

// Takes statistics from streamed rows, for columns whose values only driftd can read as their rule does.
// Its memory is bounded: past some millions of distinct values in all, the fullest columns get no distinct count.
class Tally final : public Profiler {
 public:
  explicit Tally(TableReader& reader) : reader_(reader) {}

  [[nodiscard]] std::size_t subjects_at_once(const SidePlan& rows) const override;
  [[nodiscard]] std::vector<Summary> summarise(const SidePlan& rows, std::span<const Subject> subjects,
                                               const std::stop_token& stop) override;
  [[nodiscard]] std::vector<Spread> spread(const SidePlan& rows, std::span<const Subject> subjects,
                                           std::uint64_t frequent_from, const std::stop_token& stop) override;

 private:
  // Delivers the subjects' values alone.
  void read(const SidePlan& rows, std::span<const Subject> subjects, const std::stop_token& stop, const RowSink& sink);

  TableReader& reader_;
};

}  // namespace driftd
