#include "daemon/history/recorder.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <random>
#include <thread>
#include <tuple>
#include <utility>

#include "daemon/history/buffer.h"
#include "daemon/history/fingerprint.h"

namespace driftd {
namespace {

using Steady = std::chrono::steady_clock;

// Routine results wait this long for others to share their transaction. A changed verdict does not wait.
constexpr Duration kLinger = std::chrono::seconds(1);
constexpr Duration kReadPatience = std::chrono::seconds(1);
constexpr int kLongestBackOff = 8;  // Times `retry_delay`.
constexpr int kLongestBackOffWithLeases = 2;

std::string new_writer_name() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}", random(), random(), random());
}

}  // namespace

class HistoryRecorder::Writer {
 public:
  Writer(HistoryOpener open, const Clock& clock, RecorderOptions options)
      : open_(std::move(open)),
        clock_(clock),
        options_(std::move(options)),
        buffer_(options_.buffer_bytes),
        thread_([this](const std::stop_token& stop) { work(stop); }) {}

  const std::string& name() const { return name_; }

  void inquire(Inquiry inquiry) {
    inquiry.writer = name_;
    const std::scoped_lock lock(mutex_);
    holds_leases_ = inquiry.roster != nullptr;
    inquiry_ = std::make_shared<const Inquiry>(std::move(inquiry));
    wake_.notify_one();
  }

  bool has_failed() {
    const std::scoped_lock lock(mutex_);
    return failures_ > 0;
  }

  bool await_news(Duration patience) {
    std::unique_lock lock(mutex_);
    progress_.wait_for(lock, patience, [&] { return restored_ || failures_ > 0; });
    if (!restored_ && refusal_) throw NewerHistory(*refusal_);
    return restored_;
  }

  void set_fingerprints(Fingerprints fingerprints) {
    const std::scoped_lock lock(mutex_);
    fingerprints_ = std::move(fingerprints);
  }

  void record(const ComparisonSpec& spec, Finding finding, std::optional<std::string> ledger, Tenure tenure) {
    const auto result = finding.result;
    std::unique_lock lock(mutex_);
    const Verdict verdict{std::in_place, result->state, result->drift, result->drift_tolerated, result->lagging};
    urgent_ |= std::exchange(verdicts_[spec.name], verdict) != verdict;
    finding.sequence = ++recorded_;
    finding.definition = fingerprints_.definition_of(spec);
    finding.term = tenure.term;
    buffer_.add(std::move(finding));
    if (!is_lone_sample(*result) || result->drift.total() > 0) {
      buffer_.change(spec.name, {.result = result,
                                 .fingerprint = fingerprints_.of(spec),
                                 .ledger = std::move(ledger),
                                 .next_run = tenure.next_run,
                                 .term = tenure.term});
    }
    const std::size_t dropped = buffer_.trim();
    lock.unlock();
    wake_.notify_one();
    count(WriteOutcome::dropped, dropped);
  }

  Instant now() const { return clock_.now(); }

  std::int64_t change(const std::string& comparison, StateChange change) {
    const std::scoped_lock lock(mutex_);
    urgent_ |= !change.ledger;
    buffer_.change(comparison, std::move(change));
    wake_.notify_one();
    return ++recorded_;
  }

  void leave() {
    const std::scoped_lock lock(mutex_);
    leaving_ = true;
    inquiry_.reset();
    ++recorded_;
  }

  bool flush(Duration patience) {
    std::unique_lock lock(mutex_);
    const std::int64_t wanted = recorded_;
    if (stored_ >= wanted) return true;
    // The first attempt may only discover that an idle connection was lost.
    const std::int64_t give_up_at = failures_ + 2;
    flush_until_failures_ = give_up_at;
    urgent_ = true;
    wake_.notify_one();
    progress_.wait_for(lock, patience, [&] { return stored_ >= wanted || failures_ >= give_up_at; });
    return stored_ >= wanted;
  }

 private:
  using Verdict = std::optional<std::tuple<State, DriftCounts, std::uint64_t, bool>>;

  void work(const std::stop_token& stop) {
    int back_off = 0;
    while (!stop.stop_requested()) {
      try {
        attempt(stop);
        if (back_off > 0) warn("the history is available again");
        back_off = 0;
        await_work(stop);
      } catch (const std::exception& failure) {
        store_.reset();
        if (stop.stop_requested()) return;
        if (back_off == 0) warn(fmt::format("the history is unavailable: {}", failure.what()));
        count(WriteOutcome::error, 1);
        back_off = std::clamp(back_off * 2, 1, holds_leases_ ? kLongestBackOffWithLeases : kLongestBackOff);
        await_retry(failure, back_off * options_.retry_delay, stop);
      }
    }
  }

  void attempt(const std::stop_token& stop) {
    if (!store_) store_ = open_(stop);
    answer(stop);
    prune(stop);  // First, because it frees room in a full store.
    write(stop);
  }

  void answer(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const auto inquiry = inquiry_;
    const std::int64_t stored = stored_;
    lock.unlock();
    if (!inquiry) return;
    News news = store_->inquire(*inquiry, stop);
    lock.lock();
    inquiry_.reset();
    lock.unlock();
    if (options_.on_news) options_.on_news(std::move(news), stored);
    lock.lock();
    restored_ = true;
    progress_.notify_all();
  }

  void prune(const std::stop_token& stop) {
    if (Steady::now() < next_prune_) return;
    next_prune_ = Steady::now() + std::clamp<Duration>(options_.retention / 10, kLinger, std::chrono::minutes(10));
    if (store_->prune(clock_.now() - options_.retention, stop)) next_prune_ = Steady::now() + kLinger / 10;
  }

  void write(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (stored_ == recorded_) return;
    HistoryBatch batch = buffer_.take();
    batch.leaves = leaving_ && buffer_.empty();
    const std::int64_t reaches = buffer_.empty() ? recorded_ : stored_;
    urgent_ = !buffer_.empty();
    lock.unlock();

    batch.writer = name_;
    batch.written_at = clock_.now();
    std::size_t refused = 0;
    try {
      refused = store_->write(batch, stop);
    } catch (...) {
      lock.lock();
      buffer_.put_back(std::move(batch));
      const std::size_t dropped = buffer_.trim();
      lock.unlock();
      count(WriteOutcome::dropped, dropped);
      throw;
    }
    count(WriteOutcome::ok, batch.findings.size() - refused);
    count(WriteOutcome::refused, refused);
    lock.lock();
    stored_ = reaches;
    progress_.notify_all();
  }

  void await_work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (wake_.wait_until(lock, stop, next_prune_, [&] { return stored_ < recorded_ || inquiry_; })) {
      wake_.wait_until(lock, stop, std::min(next_prune_, Steady::now() + kLinger), [&] { return urgent_ || inquiry_; });
    }
  }

  void await_retry(const std::exception& failure, Duration delay, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    ++failures_;
    if (dynamic_cast<const NewerHistory*>(&failure) != nullptr) refusal_ = failure.what();
    progress_.notify_all();
    wake_.wait_for(lock, stop, delay, [&] { return failures_ < flush_until_failures_; });
  }

  void count(WriteOutcome outcome, std::size_t number) const {
    if (options_.on_write && number > 0) options_.on_write(outcome, number);
  }

  void warn(const std::string& message) const {
    if (options_.on_warning) options_.on_warning(message);
  }

  const HistoryOpener open_;
  const Clock& clock_;
  const RecorderOptions options_;
  const std::string name_ = new_writer_name();

  // For the writing thread alone.
  std::unique_ptr<HistoryStore> store_;
  Steady::time_point next_prune_;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable_any wake_;
  std::condition_variable progress_;
  HistoryBuffer buffer_;
  Fingerprints fingerprints_;
  std::map<std::string, Verdict> verdicts_;
  std::int64_t recorded_ = 0;
  std::int64_t stored_ = 0;
  std::int64_t failures_ = 0;
  std::int64_t flush_until_failures_ = 0;
  bool urgent_ = false;
  bool restored_ = false;
  bool leaving_ = false;
  std::atomic<bool> holds_leases_ = false;
  std::shared_ptr<const Inquiry> inquiry_;
  std::optional<std::string> refusal_;

  std::jthread thread_;
};

HistoryRecorder::HistoryRecorder(HistoryOpener open, const Clock& clock, RecorderOptions options)
    : open_(std::move(open)), writer_(std::make_unique<Writer>(open_, clock, std::move(options))) {}

HistoryRecorder::~HistoryRecorder() = default;

const std::string& HistoryRecorder::name() const { return writer_->name(); }

void HistoryRecorder::inquire(Inquiry inquiry) { writer_->inquire(std::move(inquiry)); }

bool HistoryRecorder::has_failed() const { return writer_->has_failed(); }

bool HistoryRecorder::await_news(Duration patience) { return writer_->await_news(patience); }

void HistoryRecorder::set_connections(const std::vector<ConnectionSpec>& connections) {
  writer_->set_fingerprints(Fingerprints(connections));
}

void HistoryRecorder::record_run(const ComparisonSpec& spec, std::shared_ptr<const CheckResult> result,
                                 std::optional<std::string> ledger, Tenure tenure) {
  writer_->record(spec, {.result = std::move(result)}, std::move(ledger), tenure);
}

void HistoryRecorder::record_look(const ComparisonSpec& spec, std::shared_ptr<const CheckResult> result,
                                  std::optional<std::string> ledger, Tenure tenure) {
  writer_->record(spec, {.result = std::move(result), .is_run = false}, std::move(ledger), tenure);
}

void HistoryRecorder::record_review(const ComparisonSpec& spec, std::shared_ptr<const CheckResult> result,
                                    Tenure tenure) {
  writer_->record(spec, {.result = std::move(result), .is_run = false, .reviewed_at = writer_->now()}, {}, tenure);
}

std::int64_t HistoryRecorder::change(const std::string& comparison, StateChange change) {
  return writer_->change(comparison, std::move(change));
}

void HistoryRecorder::leave() { writer_->leave(); }

bool HistoryRecorder::flush(Duration patience) { return writer_->flush(patience); }

std::vector<CheckResult> HistoryRecorder::runs(const HistoryQuery& query, const std::stop_token& stop) {
  flush(kReadPatience / 2);
  // One reader at a time, so that a hung store cannot collect the server's threads.
  for (const auto deadline = Steady::now() + 2 * kReadPatience; Steady::now() < deadline;) {
    throw_if_stopped(stop);
    const std::unique_lock turn(reading_, std::chrono::system_clock::now() + kReadPatience / 10);
    if (turn) return open_(stop)->runs(query, stop);
  }
  throw Error(ErrorKind::timeout, "the history is busy");
}

}  // namespace driftd
