#pragma once

#include <functional>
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

  [[nodiscard]] bool has_seed(std::uint64_t seed) const;
  // Whether the source is being read, or was lately.
  [[nodiscard]] bool is_active_within(Duration period, Instant now) const;

 private:
  [[nodiscard]] bool has_start() const;
  [[nodiscard]] bool has_sums() const;

  std::string reader_;
  mutable std::mutex mutex_;
  std::optional<Start> start_;
  std::optional<std::pair<Cursor, Sums>> finish_;
  int reads_ = 0;
  std::optional<Instant> last_active_;  // Nothing once the reader has given up.
};

class SharedPasses {
 public:
  // A recent pass that fits the plan and that this comparison has not joined before, or else a new one for it to read.
  [[nodiscard]] std::shared_ptr<SharedPass> join(const Context& context);
  // The pass of a sweep that goes on. Null when there is none.
  [[nodiscard]] std::shared_ptr<SharedPass> rejoin(std::uint64_t seed);

 private:
  struct Entry {
    std::string source;
    SidePlan plan;
    std::set<std::string> members;
    std::shared_ptr<SharedPass> pass;
  };

  std::mutex mutex_;
  std::vector<Entry> entries_;
};

}  // namespace driftd
