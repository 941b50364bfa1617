#include "core/scan/transcripts.h"

#include <algorithm>
#include <utility>

#include "core/values/number.h"

namespace driftd {
namespace {

constexpr std::uint64_t kFewestRows = 20'000;
// A batch is one statement, which holds all its transcripts in the server's memory.
constexpr std::uint64_t kValuesInABatch = 1U << 19U;
constexpr std::uint64_t kFewestRowsInABatch = 256;  // Longer rows cost what their bytes do, however they are hashed.
constexpr std::uint64_t kRowsInARange = 4096;
constexpr std::uint64_t kMostKeysPerRow = 4;
constexpr std::uint32_t kRoundsSkipped = 7;  // After one in which most ranges differed.

std::uint64_t rows_in_a_batch(const Context& context) {
  std::uint64_t rows = kValuesInABatch / context.plan.sides[kSource].columns.size();
  for (const std::size_t side : kSides) {
    const TableInfo& table = context.reader(side).info();
    if (!is_sliced(table.extent)) continue;
    const Int128 quick = Int128{table.estimated_rows.value_or(0)} * table.extent.first_slice / table.extent.positions;
    rows = std::min(rows, 2 * static_cast<std::uint64_t>(quick));
  }
  return rows;
}

// Null on both sides unless the tables suit.
PerSide<KeyOrderReader*> readers_of(const Context& context) {
  const auto is_hashed_portably = [&](const SidePlan& plan) {
    return plan.hashes_itself && context.plan.scheme != HashScheme::native;
  };
  if (!std::ranges::all_of(context.plan.sides, is_hashed_portably) ||
      context.estimated_rows().value_or(0) < kFewestRows || rows_in_a_batch(context) < kFewestRowsInABatch)
    return {};
  PerSide<KeyOrderReader*> readers{};
  context.run_together(kSides.size(), [&](std::size_t side, const std::stop_token& stop) {
    readers[side] = context.reader(side).key_order_reader(context.plan.sides[side], stop);
  });
  return std::ranges::count(readers, nullptr) == 0 ? readers : PerSide<KeyOrderReader*>{};
}

struct Batch {
  std::vector<KeyRange> ranges;  // Those to transcribe.
  PerSide<std::vector<Transcript>> transcripts;
  std::vector<KeyRange> differing;
  PerSide<Sums> sums;  // Of those that differ.
};

// Covers the next keys. It changes the position only when all its reads have returned.
class Round {
 public:
  Round(const Context& context, const PerSide<KeyOrderReader*>& readers, const Hashing& hashing,
        const PerSide<Scope>& scopes, ScanPosition& position)
      : context_(context), readers_(readers), hashing_(hashing), scopes_(scopes), position_(position) {}

  void run() {
    std::int64_t next = state_.next;
    do {
      next = add_batch(next);
    } while (next < state_.last && batches_.size() < lanes());
    for_each_side_of_each_batch(&Round::read_transcripts);
    for (Batch& batch : batches_) note_differing(batch);
    // Keys may have arrived beyond the bounds.
    if (state_.next == state_.first) batches_.front().differing.push_back({std::nullopt, state_.first});
    if (next == state_.last) batches_.back().differing.push_back({state_.last, std::nullopt});
    for_each_side_of_each_batch(&Round::sum_differing);

    for (const Batch& batch : batches_) add_to_position(batch);
    state_.next = next;
    state_.rounds_to_skip = differed_ > agreed_ ? kRoundsSkipped : std::max(state_.rounds_to_skip, 1U) - 1;
    if (next == state_.last) position_.cursors = {Cursor{.done = true}, Cursor{.done = true}};
  }

 private:
  [[nodiscard]] std::size_t lanes() const {
    if (context_.options.unattended) return 1;
    return std::min(context_.reader(kSource).info().parallelism, context_.reader(kTarget).info().parallelism);
  }

  // Unique keys that lie close bound the rows by themselves. Others may crowd anywhere, so the index is asked.
  [[nodiscard]] Int128 end_of_batch(std::int64_t from) const {
    const Int128 span = Int128{state_.last} - state_.first;
    const Int128 rows = context_.estimated_rows().value();
    const auto is_whole_key = [](const SidePlan& plan) { return plan.unique && plan.key_size == 1; };
    if (span <= rows * kMostKeysPerRow && std::ranges::all_of(context_.plan.sides, is_whole_key))
      return from + std::max<Int128>(span * batch_rows_ / rows, batch_rows_);
    PerSide<std::int64_t> ends{};
    context_.run_together(kSides.size(), [&](std::size_t side, const std::stop_token& stop) {
      ends[side] = readers_[side]->key_after(context_.plan.sides[side], from, batch_rows_, stop).value_or(state_.last);
    });
    return std::ranges::min(ends);
  }

  // Returns its end.
  std::int64_t add_batch(std::int64_t from) {
    Batch& batch = batches_.emplace_back();
    if (from == state_.last) return from;
    const Int128 wanted = end_of_batch(from);
    const auto end = static_cast<std::int64_t>(std::clamp<Int128>(wanted, from + 1, state_.last));
    const bool overfull = wanted <= from;
    if (overfull || state_.rounds_to_skip > 0) {
      batch.differing.push_back({from, end});
      return end;
    }
    const Int128 width = 1 + ((Int128{end} - from - 1) / (1 + (batch_rows_ / kRowsInARange)));
    for (Int128 start = from; start < end; start += width) {
      batch.ranges.push_back(
          {static_cast<std::int64_t>(start), static_cast<std::int64_t>(std::min<Int128>(start + width, end))});
    }
    return end;
  }

  void for_each_side_of_each_batch(void (Round::*task)(Batch&, std::size_t, const std::stop_token&) const) {
    context_.run_together(batches_.size() * kSides.size(), [&](std::size_t index, const std::stop_token& stop) {
      (this->*task)(batches_[index / kSides.size()], index % kSides.size(), stop);
    });
  }

  // Excluding keys would take a hash of each. One that is in flight at worst makes its range differ.
  void read_transcripts(Batch& batch, std::size_t side, const std::stop_token& stop) const {
    if (batch.ranges.empty()) return;
    const Scope scope{.fresh = scopes_[side].fresh};
    batch.transcripts[side] =
        readers_[side]->transcripts({context_.plan.sides[side], hashing_, scope, std::nullopt, stop}, batch.ranges);
  }

  [[nodiscard]] static bool agrees(const Batch& batch, std::size_t index) {
    const Transcript& source = batch.transcripts[kSource].at(index);
    return source == batch.transcripts[kTarget].at(index) && (source.rows == 0 || !source.digest.empty());
  }

  void note_differing(Batch& batch) {
    for (std::size_t index = 0; index < batch.ranges.size(); ++index) {
      const bool equal = agrees(batch, index);
      (equal ? agreed_ : differed_) += batch.transcripts[kSource][index].rows;
      if (!equal) append_range(batch.differing, batch.ranges[index]);
    }
  }

  void sum_differing(Batch& batch, std::size_t side, const std::stop_token& stop) const {
    if (batch.differing.empty()) return;
    Scope scope = scopes_[side];
    scope.key_ranges = batch.differing;
    const Read read{context_.plan.sides[side], hashing_, scope, std::nullopt, stop};
    batch.sums[side] = context_.reader(side).checksums(read, position_.buckets);
  }

  void add_to_position(const Batch& batch) {
    std::vector<EqualRows> equal;
    for (std::size_t index = 0; index < batch.ranges.size(); ++index) {
      if (agrees(batch, index))
        equal.push_back({batch.ranges[index].from.value(), batch.transcripts[kSource][index].rows});
    }
    position_.count(equal, static_cast<std::uint64_t>(state_.next));
    for (const std::size_t side : kSides) add_sums(batch.sums[side], position_.sums[side]);
    if (batch.sums[kSource] == batch.sums[kTarget] || !state_.is_worth_seeking()) return;
    for (const KeyRange& range : batch.differing) append_range(state_.differing, range);
    state_.differing_rows += std::max(rows_in(batch.sums[kSource]), rows_in(batch.sums[kTarget]));
  }

  const Context& context_;
  const PerSide<KeyOrderReader*>& readers_;
  const Hashing& hashing_;
  const PerSide<Scope>& scopes_;
  ScanPosition& position_;
  Transcription& state_ = position_.transcription.value();
  std::uint64_t batch_rows_ = rows_in_a_batch(context_);
  std::vector<Batch> batches_;
  std::uint64_t agreed_ = 0;  // In rows of the source.
  std::uint64_t differed_ = 0;
};

}  // namespace

std::optional<Transcription> begin_transcription(const Context& context) {
  const auto readers = readers_of(context);
  const auto bounds = readers[kSource] != nullptr ? context.key_bounds() : std::nullopt;
  if (!bounds) return std::nullopt;
  return Transcription{.first = bounds->first, .next = bounds->first, .last = bounds->second};
}

Steps transcribe(Context& context, const Hashing& hashing, const PerSide<Scope>& scopes, ScanPosition& position,
                 const std::function<Steps()>& between_slices) {
  if (position.cursors[kSource].done) co_return;
  // An index may have been dropped since the sweep began.
  const auto readers = readers_of(context);
  if (readers[kSource] == nullptr) {
    position.transcription.reset();
    position.sums = {};
    co_return;
  }
  for (bool first = true; !position.cursors[kSource].done; first = false) {
    if (!first && between_slices && context.options.unattended) co_await between_slices();
    co_await context.rest();
    const Transcription& state = position.transcription.value();
    const auto keys_before = [&](std::int64_t key) { return static_cast<double>(Int128{key} - state.first); };
    context.report(Progress::Stage::checksum, keys_before(state.next) / (keys_before(state.last) + 1));
    Round(context, readers, hashing, scopes, position).run();
  }
}

}  // namespace driftd
