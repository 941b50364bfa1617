#include "connectors/http/deadline.h"

#include <condition_variable>
#include <mutex>

#include "core/error.h"

namespace driftd {

void pause_for(Duration length, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, length, [] { return false; });
  throw_if_stopped(stop);
}

}  // namespace driftd
