#include "daemon/metrics/process.h"

#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <fstream>
#include <iterator>

namespace driftd {

ProcessUsage process_usage() {
  std::size_t total_pages = 0;
  std::size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;

  std::error_code ignored;
  const std::filesystem::directory_iterator descriptors("/proc/self/fd", ignored);
  return {.cpu_seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC,
          .resident_bytes = resident_pages * static_cast<std::size_t>(sysconf(_SC_PAGESIZE)),
          .open_descriptors = static_cast<std::size_t>(std::distance(begin(descriptors), end(descriptors)))};
}

}  // namespace driftd
