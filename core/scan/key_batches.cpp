#include "core/scan/key_batches.h"

#include <algorithm>
#include <utility>

#include "core/values/number.h"

namespace driftd {
namespace {

constexpr std::uint64_t kFewestRows = 20'000;
// A server holds all the transcripts of a batch in its memory.
constexpr std::uint64_t kValuesInABatch = 1U << 19U;
constexpr std::uint64_t kBytesInABatch = 32U << 20U;
constexpr std::uint64_t kFewestRowsInABatch = 256;  // Longer rows cost what their bytes do, however they are hashed.
constexpr std::uint64_t kRowsInARange = 8192;       // Each costs a SELECT of a kilobyte or more on the network.
constexpr std::uint64_t kMostCrowding = 4;          // A batch may hold so many times its share of the rows.

std::uint64_t rows_in_a_batch(const Context& context) {
  std::uint64_t rows = kValuesInABatch / context.plan.sides[kSource].columns.size();
  for (const std::size_t side : kSides) {
    const TableInfo& table = context.reader(side).info();
    const std::uint64_t row_bytes =
        table.estimated_bytes / std::max<std::uint64_t>(table.estimated_rows.value_or(0), 1);
    rows = std::min(rows, kBytesInABatch / std::max<std::uint64_t>(row_bytes, 1));
  }
  return rows;
}

bool is_integer(const Column& column) { return column.kind == Kind::integer || column.whole; }

// Texts and bytes sort alike only in one engine's like columns.
std::string order_of(const SidePlan& plan) {
  const Column& first = plan.columns.front().column;
  return is_integer(first) ? "integers" : first.type + " " + first.expression_type;
}

}  // namespace

std::optional<KeyBatches> KeyBatches::of(const Context& context) {
  const auto& sides = context.plan.sides;
  KeyBatches batches(context);
  batches.order_ = order_of(sides[kSource]);
  batches.rows_ = rows_in_a_batch(context);
  if (batches.order_ != order_of(sides[kTarget]) || context.estimated_rows().value_or(0) < kFewestRows ||
      batches.rows_ < kFewestRowsInABatch)
    return std::nullopt;
  context.run_together(kSides.size(), [&](std::size_t side, const std::stop_token& stop) {
    batches.readers_[side] = context.reader(side).key_order_reader(sides[side], stop);
  });
  if (std::ranges::count(batches.readers_, nullptr) > 0) return std::nullopt;
  batches.find_close_keys();
  return batches;
}

std::uint64_t KeyBatches::ranges_in_a_batch() const { return 1 + (rows_ / kRowsInARange); }

void KeyBatches::find_close_keys() {
  const auto is_one_unique_integer = [](const SidePlan& plan) {
    return plan.unique && plan.key_size == 1 && is_integer(plan.columns.front().column);
  };
  if (!std::ranges::all_of(context_->plan.sides, is_one_unique_integer)) return;
  const auto bounds = context_->key_bounds();
  if (bounds && (Int128{bounds->second} - bounds->first) / kMostCrowding <= context_->estimated_rows().value())
    close_keys_ = bounds;
}

std::vector<KeyRange> KeyBatches::starting_at(const std::optional<std::string>& from) const {
  if (auto ranges = of_close_keys(from); !ranges.empty()) return ranges;
  const auto& sides = context_->plan.sides;
  const auto cut_by = [&](std::size_t side) {
    return reader(side).ranges_at(sides[side], from, rows_, ranges_in_a_batch(), context_->stop);
  };
  const std::vector<KeyRange> ranges = cut_by(kSource);
  const bool copy_has_more = !ranges.empty() && reader(kTarget).holds_more(sides[kTarget], {from, ranges.back().to},
                                                                           rows_ * kMostCrowding, context_->stop);
  return copy_has_more ? cut_by(kTarget) : ranges;
}

// Such keys bound the rows by themselves, which saves a scan. None at the end, where any number may have arrived.
std::vector<KeyRange> KeyBatches::of_close_keys(const std::optional<std::string>& from) const {
  if (!close_keys_) return {};
  const auto [least, greatest] = *close_keys_;
  const Int128 keys = std::max<Int128>((Int128{greatest} - least) * rows_ / context_->estimated_rows().value(), rows_);
  const auto width = static_cast<std::int64_t>(keys / ranges_in_a_batch());
  std::vector<KeyRange> ranges;
  std::optional<std::string> next = from;
  const auto add = [&](std::int64_t end) {
    ranges.push_back({std::exchange(next, std::to_string(end)), std::to_string(end)});
  };
  if (!from) add(least);
  std::int64_t start = std::max(parse_integer(next.value()).value_or(greatest), least);
  while (ranges.size() < ranges_in_a_batch() && Int128{start} + width <= greatest) add(start += width);
  return ranges;
}

}  // namespace driftd
