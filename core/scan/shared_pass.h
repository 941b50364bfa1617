#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/context.h"
#include "core/scan/position.h"

namespace driftd {

// The source's half of a sweep's first pass. One check reads the source, and its siblings read only their targets.
// A sibling reads the source after all when that reader fails or stalls. Safe to use from several threads.
class SharedPass {
 public:
  // Holds nothing of a target.
  struct Start {
    ScanPosition position;
    std::vector<Key> watched;  // See Scan::Options::on_fresh.
  };

  SharedPass(std::string reader, Instant now) : reader_(std::move(reader)), last_active_(now) {}

  [[nodiscard]] bool is_read_by(const std::string& comparison) const { return comparison == reader_; }

  // For the reader.
  void begin(Start start, Instant now);
  void read(const Clock& clock, const std::function<void()>& slice);
  void finish(const Cursor& cursor, const Sums& sums);
  void give_up();

  // For a sibling. Each changes nothing when the wait is in vain.
  Steps await_start(Context& context, std::optional<Start>& start) const;
  Steps await_sums(Context& context, ScanPosition& position, const std::function<Steps()>& meanwhile) const;
  // Does not wait. Returns whether they were ready.
  bool copy_sums(ScanPosition& position) const;

  [[nodiscard]] bool began_as(const ScanPosition& position) const;
  // Whether the source is being read, or was lately.
  [[nodiscard]] bool is_active_within(Duration period, Instant now) const;

 private:
  [[nodiscard]] bool copy_start(std::optional<Start>& start) const;

  std::string reader_;
  mutable std::mutex mutex_;
  std::optional<Start> start_;
  std::optional<std::pair<Cursor, Sums>> finish_;
  int reads_ = 0;
  std::optional<Instant> last_active_;  // Nothing once the reader has given up.
};

// A pass serves a comparison only if it began after that comparison's previous scan. Older sums could agree with a copy
// that this scan found to differ.
class SharedPasses {
 public:
  // The latest pass that fits the plan, if there is one and `may_borrow`, or else a new one for this comparison to
  // read.
  [[nodiscard]] std::shared_ptr<SharedPass> join(const Context& context, bool may_borrow);
  // For a scan that shares nothing.
  void forgo(const Context& context);
  // The pass of a sweep that goes on. Null when there is none.
  [[nodiscard]] std::shared_ptr<SharedPass> rejoin(const Context& context, const ScanPosition& position);

 private:
  struct Entry {
    SidePlan plan;
    std::set<std::string> spent;  // The comparisons that have scanned since it began.
    std::shared_ptr<SharedPass> pass;
  };

  // The passes of the context's source that are still active, the oldest first. Call with the mutex held.
  [[nodiscard]] std::vector<Entry>& entries_of(const Context& context);

  std::mutex mutex_;
  std::map<std::string, std::vector<Entry>> entries_;
  Instant tidied_at_{};
};

}  // namespace driftd
