#pragma once

#include <functional>
#include <thread>

#include "config/config.h"
#include "daemon/scheduler/event_loop.h"
#include "daemon/scheduler/expansion.h"

namespace driftd {

// A configuration with its tables as they are at the start. It blocks on the catalogues.
struct FirstListing {
  explicit FirstListing(Config config);

  Config written;
  Expander expander;
  Config expanded;
};

// Lists the tables of a configuration's patterns again and again, on a thread of its own. Use from the loop's thread,
// which also runs the callbacks.
class TableWatch {
 public:
  using Sink = std::function<void(const Config& expanded)>;

  TableWatch(EventLoop& loop, Expander expander, Sink on_change);

  // Leaves any earlier configuration. `first` gets this one's first expansion: at once, if it has no patterns.
  void follow(Config written, Connections connections, Sink first);
  // No callback runs after this.
  void stop() { thread_ = {}; }

 private:
  void watch(const Config& written, const Connections& connections, const Sink& first, const std::stop_token& stop);

  EventLoop& loop_;
  Expander expander_;
  Sink on_change_;
  std::jthread thread_;
};

}  // namespace driftd
