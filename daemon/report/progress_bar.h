#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <string>

#include "core/check.h"

namespace driftd {

// The progress of several checks, as one line of text. Safe to use from any thread.
class ProgressBar {
 public:
  explicit ProgressBar(std::size_t checks) : checks_(checks) {}

  void update(const std::string& comparison, const Progress& progress);
  void finish(const std::string& comparison);

  [[nodiscard]] std::string line() const;

 private:
  std::size_t checks_;
  mutable std::mutex mutex_;
  std::size_t finished_ = 0;
  std::map<std::string, Progress> running_;
};

}  // namespace driftd
