#include "daemon/status/board.h"

namespace driftd {

void StatusBoard::add(const std::string& name, std::optional<Duration> stale_after) {
  ComparisonStatus status{.result = std::make_shared<const CheckResult>(CheckResult{.comparison = name}),
                          .added_at = now()};
  const std::scoped_lock lock(mutex_);
  Snapshot& snapshot = comparisons_[name];
  if (snapshot) status = *snapshot;
  status.stale_after = stale_after;
  snapshot = std::make_shared<const ComparisonStatus>(std::move(status));
}

void StatusBoard::remove(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  comparisons_.erase(name);
}

void StatusBoard::publish_run(std::shared_ptr<const CheckResult> result, bool scanned) {
  change(result->comparison, [&](ComparisonStatus& status) {
    ++status.totals.runs[{result->mode, result->state}];
    status.totals.duration += result->duration;
    if (scanned) status.totals.rows_checked += result->rows_checked;
    status.result = std::move(result);
  });
}

void StatusBoard::publish_look(std::shared_ptr<const CheckResult> result) {
  change(result->comparison, [&](ComparisonStatus& status) { status.result = std::move(result); });
}

void StatusBoard::set_checker(const std::string& name, bool leader, const std::string& other_host) {
  change(name, [&](ComparisonStatus& status) {
    status.leader = leader;
    status.checked_by = other_host;
  });
}

void StatusBoard::set_next_run(const std::string& name, std::optional<Instant> when) {
  change(name, [&](ComparisonStatus& status) { status.next_run = when; });
}

void StatusBoard::set_paused_until(const std::string& name, std::optional<Instant> when) {
  change(name, [&](ComparisonStatus& status) { status.paused_until = when; });
}

StatusBoard::Snapshot StatusBoard::find(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = comparisons_.find(name);
  return found == comparisons_.end() ? nullptr : found->second;
}

std::vector<StatusBoard::Snapshot> StatusBoard::all() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Snapshot> snapshots;
  snapshots.reserve(comparisons_.size());
  for (const auto& [name, snapshot] : comparisons_) snapshots.push_back(snapshot);
  return snapshots;
}

void StatusBoard::change(const std::string& name, const std::function<void(ComparisonStatus&)>& edit) {
  const std::scoped_lock lock(mutex_);
  const auto found = comparisons_.find(name);
  if (found == comparisons_.end()) return;
  auto status = std::make_shared<ComparisonStatus>(*found->second);
  edit(*status);
  found->second = std::move(status);
}

}  // namespace driftd
