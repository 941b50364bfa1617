#include "daemon/history/recorder.h"

#include <fmt/format.h>

#include <algorithm>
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

  bool await_restore(Duration patience) {
    std::unique_lock lock(mutex_);
    progress_.wait_for(lock, patience, [&] { return restored_ || failures_ > 0; });
    if (!restored_ && refusal_) throw NewerHistory(*refusal_);
    return restored_;
  }

  void set_fingerprints(Fingerprints fingerprints) {
    const std::scoped_lock lock(mutex_);
    fingerprints_ = std::move(fingerprints);
  }

  void record(const ComparisonSpec& spec, std::shared_ptr<const CheckResult> result, std::optional<std::string> ledger,
              bool is_run) {
    std::unique_lock lock(mutex_);
    const Verdict verdict{std::in_place, result->state, result->drift, result->lagging};
    urgent_ |= std::exchange(verdicts_[spec.name], verdict) != verdict;
    buffer_.add({.sequence = ++recorded_, .result = result, .is_run = is_run});
    buffer_.change(spec.name, {std::move(result), fingerprints_.of(spec), std::move(ledger)});
    const std::size_t dropped = buffer_.trim();
    lock.unlock();
    wake_.notify_one();
    count(WriteOutcome::dropped, dropped);
  }

  void change(const std::string& comparison, StateChange change) {
    const std::scoped_lock lock(mutex_);
    ++recorded_;
    urgent_ |= change.paused_until.has_value();
    buffer_.change(comparison, std::move(change));
    wake_.notify_one();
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
  using Verdict = std::optional<std::tuple<State, DriftCounts, bool>>;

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
        back_off = std::clamp(back_off * 2, 1, kLongestBackOff);
        await_retry(failure, back_off * options_.retry_delay, stop);
      }
    }
  }

  void attempt(const std::stop_token& stop) {
    if (!store_) store_ = open_(stop);
    if (!restored_) restore(stop);
    prune(stop);  // First, because it frees room in a full store.
    write(stop);
  }

  void restore(const std::stop_token& stop) {
    if (options_.on_restore) options_.on_restore(store_->states(stop));
    const std::scoped_lock lock(mutex_);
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
    if (buffer_.empty()) return;
    HistoryBatch batch = buffer_.take();
    const std::int64_t reaches = buffer_.empty() ? recorded_ : stored_;
    urgent_ = !buffer_.empty();
    lock.unlock();

    batch.writer = name_;
    batch.written_at = clock_.now();
    try {
      store_->write(batch, stop);
    } catch (...) {
      lock.lock();
      buffer_.put_back(std::move(batch));
      const std::size_t dropped = buffer_.trim();
      lock.unlock();
      count(WriteOutcome::dropped, dropped);
      throw;
    }
    count(WriteOutcome::ok, batch.findings.size());
    lock.lock();
    stored_ = reaches;
    progress_.notify_all();
  }

  void await_work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (wake_.wait_until(lock, stop, next_prune_, [&] { return !buffer_.empty(); })) {
      wake_.wait_until(lock, stop, std::min(next_prune_, Steady::now() + kLinger), [&] { return urgent_; });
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
  std::optional<std::string> refusal_;

  std::jthread thread_;
};

HistoryRecorder::HistoryRecorder(HistoryOpener open, const Clock& clock, RecorderOptions options)
    : open_(std::move(open)), writer_(std::make_unique<Writer>(open_, clock, std::move(options))) {}

HistoryRecorder::~HistoryRecorder() = default;

bool HistoryRecorder::await_restore(Duration patience) { return writer_->await_restore(patience); }

void HistoryRecorder::set_connections(const std::vector<ConnectionSpec>& connections) {
  writer_->set_fingerprints(Fingerprints(connections));
}

void HistoryRecorder::record_run(const ComparisonSpec& spec, std::shared_ptr<const CheckResult> result,
                                 std::optional<std::string> ledger) {
  writer_->record(spec, std::move(result), std::move(ledger), true);
}

void HistoryRecorder::record_look(const ComparisonSpec& spec, std::shared_ptr<const CheckResult> result,
                                  std::optional<std::string> ledger) {
  writer_->record(spec, std::move(result), std::move(ledger), false);
}

void HistoryRecorder::save_checkpoint(const std::string& comparison, std::string ledger) {
  writer_->change(comparison, {.ledger = std::move(ledger)});
}

void HistoryRecorder::save_pause(const std::string& comparison, std::optional<Instant> until) {
  writer_->change(comparison, {.paused_until = std::make_optional(until)});
}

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
