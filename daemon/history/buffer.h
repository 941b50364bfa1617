#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <string>

#include "core/history_store.h"

namespace driftd {

// What is not written yet. Findings are bounded in size; each comparison's latest state is always kept.
// Use from one thread at a time.
class HistoryBuffer {
 public:
  explicit HistoryBuffer(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  void add(Finding finding);
  void change(const std::string& comparison, StateChange change);
  // Drops the oldest findings until the rest fit, and returns how many went.
  [[nodiscard]] std::size_t trim();

  // The oldest findings. The states come with the last of them, so they never run ahead of the runs.
  [[nodiscard]] HistoryBatch take();
  // For a batch that could not be written. Later changes to a state win.
  void put_back(HistoryBatch batch);

  [[nodiscard]] bool empty() const { return findings_.empty() && states_.empty(); }

 private:
  Finding pop_oldest();

  std::size_t max_bytes_;
  std::size_t bytes_ = 0;
  std::deque<Finding> findings_;
  std::map<std::string, StateChange> states_;
};

}  // namespace driftd
