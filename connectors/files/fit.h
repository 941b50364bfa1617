#pragma once

#include <mutex>
#include <set>
#include <string>

#include "connectors/files/file_set.h"

namespace driftd::files {

// Refuses a plan under which text files could be read in more than one way. Each question is put to the files once.
// Safe to use from several threads.
class FitCheck {
 public:
  // Throws Error, naming the setting that decides.
  void require(FileSet& files, const SidePlan& plan, const Access& access);

 private:
  std::mutex mutex_;
  bool rows_fit_ = false;
  std::set<std::string> fitting_columns_;
};

}  // namespace driftd::files
