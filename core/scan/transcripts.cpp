#include "core/scan/transcripts.h"

#include <algorithm>

#include "core/scan/key_batches.h"
#include "core/values/number.h"

namespace driftd {
namespace {

constexpr std::uint32_t kRoundsSkipped = 7;  // After one in which most rows lay in ranges that differed.

struct Batch {
  [[nodiscard]] bool agrees(std::size_t index) const {
    const Transcript& source = transcripts[kSource].at(index);
    return source == transcripts[kTarget].at(index) && (source.rows == 0 || !source.digest.empty());
  }

  std::vector<KeyRange> transcribed;
  PerSide<std::vector<Transcript>> transcripts;
  std::vector<KeyRange> summed;
  PerSide<Sums> sums;
};

// Covers the next keys. It changes the position only when all its reads have returned.
class Round {
 public:
  Round(const Context& context, const KeyBatches& cutter, const Hashing& hashing, const PerSide<Scope>& scopes,
        ScanPosition& position)
      : context_(context), cutter_(cutter), hashing_(hashing), scopes_(scopes), position_(position) {}

  // Returns false when the keys cannot be cut.
  [[nodiscard]] bool run() {
    std::optional<std::string> next = state_.next;
    do {
      const std::vector<KeyRange> ranges = cutter_.starting_at(next);
      if (ranges.empty()) return false;
      add_batch(ranges);
      next = ranges.back().to;
    } while (next && batches_.size() < lanes());
    for_each_side_of_each_batch(&Round::read_transcripts);
    for (Batch& batch : batches_) note_differing(batch);
    for_each_side_of_each_batch(&Round::sum_by_bucket);

    for (const Batch& batch : batches_) add_to_position(batch);
    state_.next = next;
    state_.rounds_to_skip = differed_ > agreed_ ? kRoundsSkipped : std::max(state_.rounds_to_skip, 1U) - 1;
    if (!next) position_.cursors = {Cursor{.done = true}, Cursor{.done = true}};
    return true;
  }

 private:
  [[nodiscard]] std::size_t lanes() const {
    if (context_.options.unattended) return 1;
    return std::min(context_.reader(kSource).info().parallelism, context_.reader(kTarget).info().parallelism);
  }

  // The first range takes in NULL, so it is no single stretch of an index.
  void add_batch(const std::vector<KeyRange>& ranges) {
    Batch& batch = batches_.emplace_back();
    for (const KeyRange& range : ranges) {
      if (!range.from || state_.rounds_to_skip > 0) {
        append_range(batch.summed, range);
      } else {
        batch.transcribed.push_back(range);
      }
    }
  }

  void for_each_side_of_each_batch(void (Round::*task)(Batch&, std::size_t, const std::stop_token&) const) {
    context_.run_together(batches_.size() * kSides.size(), [&](std::size_t index, const std::stop_token& stop) {
      (this->*task)(batches_[index / kSides.size()], index % kSides.size(), stop);
    });
  }

  // Excluding keys would take a hash of each. One that is in flight at worst makes its range differ.
  void read_transcripts(Batch& batch, std::size_t side, const std::stop_token& stop) const {
    if (batch.transcribed.empty()) return;
    const Scope scope{.fresh = scopes_[side].fresh};
    const Read read{context_.plan.sides[side], hashing_, scope, std::nullopt, stop};
    batch.transcripts[side] = cutter_.reader(side).transcripts(read, batch.transcribed);
  }

  void note_differing(Batch& batch) {
    for (std::size_t index = 0; index < batch.transcribed.size(); ++index) {
      const bool equal = batch.agrees(index);
      (equal ? agreed_ : differed_) += batch.transcripts[kSource][index].rows;
      if (!equal) append_range(batch.summed, batch.transcribed[index]);
    }
  }

  void sum_by_bucket(Batch& batch, std::size_t side, const std::stop_token& stop) const {
    if (batch.summed.empty()) return;
    Scope scope = scopes_[side];
    scope.key_ranges = batch.summed;
    const Read read{context_.plan.sides[side], hashing_, scope, std::nullopt, stop};
    batch.sums[side] = context_.reader(side).checksums(read, position_.buckets);
  }

  void add_to_position(const Batch& batch) {
    std::vector<EqualRows> equal;
    for (std::size_t index = 0; index < batch.transcribed.size(); ++index) {
      if (batch.agrees(index))
        equal.push_back({parse_integer(batch.transcribed[index].from.value()), batch.transcripts[kSource][index].rows});
    }
    position_.count(equal, position_.source_rows());
    for (const std::size_t side : kSides) add_sums(batch.sums[side], position_.sums[side]);
    if (batch.sums[kSource] == batch.sums[kTarget] || !state_.is_worth_seeking()) return;
    for (const KeyRange& range : batch.summed) append_range(state_.differing, range);
    state_.differing_rows += std::max(rows_in(batch.sums[kSource]), rows_in(batch.sums[kTarget]));
  }

  const Context& context_;
  const KeyBatches& cutter_;
  const Hashing& hashing_;
  const PerSide<Scope>& scopes_;
  ScanPosition& position_;
  Transcription& state_ = position_.transcription.value();
  std::vector<Batch> batches_;
  std::uint64_t agreed_ = 0;  // In rows of the source.
  std::uint64_t differed_ = 0;
};

}  // namespace

bool may_transcribe(const Plan& plan) {
  return plan.scheme != HashScheme::native && std::ranges::all_of(plan.sides, &SidePlan::hashes_itself);
}

Steps transcribe(Context& context, const Hashing& hashing, const PerSide<Scope>& scopes, ScanPosition& position,
                 const std::function<Steps()>& between_slices) {
  if (position.cursors[kSource].done) co_return;
  // An index or a collation may have changed since the sweep began.
  const auto cutter = may_transcribe(context.plan) ? KeyBatches::of(context) : std::nullopt;
  Transcription& state = position.transcription.value();
  bool suits = cutter && (!state.next || state.order == cutter->order());
  if (suits) state.order = cutter->order();
  const auto rows = static_cast<double>(context.estimated_rows().value_or(0));
  for (bool first = true; suits && !position.cursors[kSource].done; first = false) {
    if (!first && between_slices && context.options.unattended) co_await between_slices();
    co_await context.rest();
    context.report(Progress::Stage::checksum, std::min(1.0, static_cast<double>(position.source_rows()) / rows));
    suits = Round(context, cutter.value(), hashing, scopes, position).run();
  }
  if (suits) co_return;
  position.transcription.reset();
  position.sums = {};
}

}  // namespace driftd
