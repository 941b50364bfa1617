#include "core/scan/sample.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/scan/lookup3.h"
#include "core/scan/walk.h"

namespace driftd {
namespace {

constexpr std::size_t kKeysPerRead = 20'000;
// Looking up one key costs about as much as hashing this many.
constexpr double kLookupCost = 20;
constexpr int kMostLookupRounds = 3;
// With no estimate, the first draw is too small for any table, and tells how many rows there are.
constexpr double kRowsIfUnknown = 1e9;
constexpr int kShareDigits = 5;  // Binary ones, to which a share of the hashes is rounded up.

double normal_quantile(int confidence) {
  if (confidence == 90) return 1.6448536269514722;
  return confidence == 99 ? 2.5758293035489004 : 1.959963984540054;
}

double wilson_bound(double hits, double trials, double z) {
  const double spread = z * std::sqrt((hits * (trials - hits) / trials) + (z * z / 4));
  return std::clamp((hits + (z * z / 2) + spread) / (trials + (z * z)), 0.0, 1.0);
}

// So many that chance will hardly leave fewer than `wanted`.
double with_margin(std::uint64_t wanted) {
  const auto count = static_cast<double>(wanted);
  return (1.05 * count) + (4 * std::sqrt(count)) + 8;
}

// The buckets that hold at least `share` of all keys.
Selection share_of_hashes(double share) {
  const int bits = std::min(kShareDigits - std::ilogb(share), 56);
  Selection selection{.buckets = {Buckets::By::hash, bits}};
  selection.ids.resize(static_cast<std::size_t>(std::ceil(std::ldexp(share, bits))));
  std::iota(selection.ids.begin(), selection.ids.end(), 0);
  return selection;
}

}  // namespace

Estimate estimate_of(std::uint64_t sampled, std::uint64_t drifted, std::uint64_t undecided, int confidence) {
  Estimate estimate{.sampled = sampled, .drifted = drifted, .confidence = confidence};
  const double z = normal_quantile(confidence);
  const auto trials = static_cast<double>(sampled);
  if (drifted > 0) estimate.low = wilson_bound(static_cast<double>(drifted), trials, -z);
  if (drifted + undecided < sampled) estimate.high = wilson_bound(static_cast<double>(drifted + undecided), trials, z);
  return estimate;
}

Sample::Sample(Context& context, std::uint64_t size, std::uint64_t salt)
    : context_(context),
      wanted_(size),
      salt_(salt),
      random_(context.options.seed),
      hashing_{context.plan.scheme, random_()} {}

Steps Sample::draw() {
  co_await context_.rest();
  const auto rows = context_.estimated_rows();
  // Only where every key is an integer can one be drawn by naming it.
  const bool nameable =
      context_.plan.has_key_ranges() && context_.plan.sides[kSource].key_size == 1 &&
      std::ranges::none_of(context_.plan.sides, [](const SidePlan& side) { return side.columns.front().column.loose; });
  if (const auto bounds = nameable && rows ? context_.key_bounds() : std::nullopt) {
    const double span = static_cast<double>(bounds->second) - static_cast<double>(bounds->first) + 1;
    const double share_taken = std::min(static_cast<double>(*rows) / span, 1.0);
    if (with_margin(wanted_) * kLookupCost < std::min(static_cast<double>(*rows), span) * share_taken) {
      co_await draw_integers(bounds->first, bounds->second, share_taken);
    }
  }
  if (drawn_.size() < wanted_) co_await draw_by_hash(rows);
}

Steps Sample::draw_integers(std::int64_t least, std::int64_t greatest, double share_taken) {
  std::uniform_int_distribution<std::int64_t> any_key(least, greatest);
  std::set<std::int64_t> asked;
  for (int round = 0; round < kMostLookupRounds && drawn_.size() < wanted_; ++round) {
    for (auto left = static_cast<std::size_t>(with_margin(wanted_ - drawn_.size()) / share_taken); left > 0;) {
      Scope scope{.keys = std::vector<Key>()};
      for (; left > 0 && scope.keys->size() < kKeysPerRead; --left) {
        const std::int64_t key = any_key(random_);
        if (asked.insert(key).second) pack_cell(std::to_string(key), scope.keys->emplace_back());
      }
      co_await read(scope, scope.keys->size());
    }
  }
}

Steps Sample::draw_by_hash(std::optional<std::uint64_t> rows) {
  double share = with_margin(wanted_) / (rows ? std::max(static_cast<double>(*rows), 1.0) : kRowsIfUnknown);
  while (true) {
    drawn_.clear();
    fresh_rows_ = 0;
    const Scope scope{.hashes = share < 1 ? std::optional(share_of_hashes(share)) : std::nullopt};
    co_await read(scope, 2 * wanted_);
    if (drawn_.size() >= wanted_ || share >= 1) break;
    share *= 1.25 * with_margin(wanted_) / static_cast<double>(drawn_.size() + 1);
  }
}

Steps Sample::read(const Scope& scope, std::uint64_t expected_rows) {
  RowJoin join(context_.plan, expected_rows, salt_);
  const auto add = [&](std::size_t side, const Read& part) {
    join.add(side, context_.reader(side), part, context_.fresh_range());
  };
  const Walk reading{.hashing = hashing_, .scope = scope, .stage = Progress::Stage::compare, .visit = add};
  co_await walk(context_, reading);
  for (std::size_t partition = 0; partition < join.partitions(); ++partition) {
    join.join(partition, [&](const Pairing& pairing) {
      if (pairing.fresh) {
        ++fresh_rows_;
        return;
      }
      drawn_.push_back({.lot = Lookup3::hash(pairing.key, ~hashing_.seed),
                        .in_source = pairing.sides[kSource].rows > 0,
                        .differing_key = pairing.difference ? std::optional(Key(pairing.key)) : std::nullopt});
    });
    keep_lowest_lots();
  }
}

void Sample::keep_lowest_lots() {
  if (drawn_.size() <= wanted_) return;
  std::ranges::nth_element(drawn_, drawn_.begin() + static_cast<std::ptrdiff_t>(wanted_), {}, &Drawn::lot);
  drawn_.resize(wanted_);
}

std::uint64_t Sample::source_rows() const {
  return static_cast<std::uint64_t>(std::ranges::count_if(drawn_, &Drawn::in_source));
}

std::vector<Key> Sample::differing_keys() const {
  std::vector<Key> keys;
  for (const Drawn& drawn : drawn_) {
    if (drawn.differing_key) keys.push_back(*drawn.differing_key);
  }
  return keys;
}

}  // namespace driftd
