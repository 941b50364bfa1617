#include "core/scan/scan.h"

#include <algorithm>
#include <iterator>
#include <mutex>

#include "core/explain/bunching.h"
#include "core/scan/align.h"
#include "core/scan/bisect.h"
#include "core/scan/digest.h"
#include "core/scan/key_census.h"
#include "core/scan/lookup3.h"
#include "core/scan/row_notes.h"
#include "core/scan/scoped_read.h"
#include "core/scan/shared_pass.h"
#include "core/scan/sieve.h"
#include "core/scan/transcripts.h"
#include "core/scan/twins.h"

namespace driftd {
namespace {

// A smaller table is scanned again sooner than its bounds are asked for.
constexpr std::uint64_t kFewestRowsForRanges = 20'000;
constexpr std::uint64_t kRowsIfIncremental = 250'000;
// A copy that is fresh too is following its source, so fewer of those need watching.
constexpr std::size_t kWatchedWhileFollowing = 200;
constexpr std::uint64_t kRowsWorthABilledScan = 250'000;
// Their list fits the megabyte that Trino and Snowflake allow a statement.
constexpr std::uint64_t kMostPortableHashes = 40'000;

// Whether the differing rows cost less than another scan. A lowered leaf_size asks for that scan all the same.
bool is_cheaper_to_read(const Context& context, const Mismatch& mismatch) {
  const bool billed = std::ranges::any_of(kSides, [&](auto side) { return context.reader(side).info().bills_queries; });
  return billed && mismatch.rows <= kRowsWorthABilledScan && context.spec.leaf_size >= ComparisonSpec().leaf_size;
}

// Null when the scan has no part in one.
std::shared_ptr<SharedPass> shared_pass_for(const Context& context, const Scan::Options& scan,
                                            const std::optional<ScanPosition>& position) {
  const CheckOptions& check = context.options;
  if (!check.shared_passes || context.spec.siblings < 2) return nullptr;
  if (scan.watermarks) {
    check.shared_passes->forgo(context);
    return nullptr;
  }
  if (position) return check.shared_passes->rejoin(context, *position);
  // A daemon's sweep out of turn is meant to show the source as it is now.
  return check.shared_passes->join(context, !check.unattended || check.request == Request::scheduled);
}

}  // namespace

Steps Scan::run(std::optional<ScanPosition>& position) {
  std::optional<RowNotes> notes(std::in_place, context_);
  try {
    co_await first_pass(position, *notes);
  } catch (const Error&) {
    if (shared_ && shared_->is_read_by(context_.spec.name)) shared_->give_up();
    throw;
  }
  shared_.reset();
  const ScanPosition& first = position.value();

  std::vector<std::int64_t> forced;
  if (!options_.watermarks) forced = notes->buckets_with_repeated_keys(first, hashing_);
  Mismatch mismatch = find_mismatch(first.buckets, first.sums, forced);
  figures_ = {.mode = options_.watermarks ? Mode::incremental : Mode::full,
              .rows_checked = first.source_rows(),
              .rows_in_flight = scope_.excluded.size(),
              .segments = mismatch.buckets_scanned};
  if (!mismatch.selection.ids.empty()) {
    auto found = notes->differing_runs(first);
    notes.reset();
    if (!found && forced.empty()) found = differing_stretches(context_, hashing_, checksum_scopes(first), first);
    // Only a sample of the table, or all their neighbours, can show that missing rows bunch.
    const bool may_bunch = mismatch.missing_rows >= kSmallestBunch;
    if (found && (found->is_small || !may_bunch)) {
      scope_.region = found->region;
      mismatch.limit_to(found->rows);
    }
    // Buckets that are ranges lead to the index by themselves.
    if (const auto& transcribed = first.transcription; transcribed && transcribed->is_worth_seeking() &&
                                                       first.buckets.by == Buckets::By::hash && forced.empty() &&
                                                       !may_bunch) {
      scope_.key_ranges = transcribed->differing;
      mismatch.limit_to(transcribed->differing_rows);
    }
    if (scope_.region && may_bunch) {
      co_await compare(found.value().rows);
    } else {
      co_await narrow_and_compare(first, mismatch, !forced.empty());
    }
  }
  co_await find_written_rows(first.write_marks);
}

Steps Scan::narrow_and_compare(const ScanPosition& first, Mismatch& mismatch, bool has_repeated_keys) {
  const std::uint64_t table_rows = mismatch.rows_scanned;
  while (!mismatch.selection.ids.empty()) {
    narrow_to(mismatch, table_rows, scope_);
    const bool narrows = !has_repeated_keys && !is_cheaper_to_read(context_, mismatch);
    const auto finer = narrows ? finer_buckets(mismatch, context_.spec, table_rows) : std::nullopt;
    if (!finer) {
      if (!is_cheaper_to_read(context_, mismatch)) {
        Sieve sieve(context_, hashing_, options_.between_slices);
        co_await sieve.narrow(mismatch, table_rows, scope_);
      }
      if (mismatch.rows > 0) co_await compare(mismatch.rows);
      break;
    }
    PerSide<Cursor> cursors;
    PerSide<Sums> sums;
    co_await checksum(first, nullptr, *finer, cursors, sums);
    mismatch = find_mismatch(*finer, sums);
    figures_.segments += mismatch.buckets_scanned;
  }
}

Steps Scan::first_pass(std::optional<ScanPosition>& position, RowNotes& notes) {
  shared_ = shared_pass_for(context_, options_, position);
  if (!position) {
    co_await begin(position);
    if (!options_.watermarks) notes.start(position.value().buckets, shared_ != nullptr);
  }
  ScanPosition& pass = position.value();
  hashing_ = {context_.plan.scheme, pass.seed, pass.hashed_only_here};
  scope_ = {.watermarks = options_.watermarks};
  std::ranges::set_union(pass.in_flight[kSource], pass.in_flight[kTarget], std::back_inserter(scope_.excluded));
  if (pass.alignment || pass.transcription) {
    const PerSide<Scope> scopes = checksum_scopes(pass);
    co_await (pass.alignment ? align : transcribe)(context_, hashing_, scopes, pass, options_.between_slices);
  }
  if (const auto twins = notes.keeps_runs() ? find_twin_blocks(context_, pass.seed) : std::nullopt) {
    co_await checksum_around(*twins, pass, notes);
    co_return;
  }
  if (shared_ && !shared_->is_read_by(context_.spec.name)) {
    const auto borrowed = std::exchange(shared_, nullptr);
    try {
      co_await checksum(pass, &notes, pass.buckets, pass.cursors, pass.sums, {false, true});
    } catch (...) {
      borrowed->copy_sums(pass);  // The pass may be forgotten before this sweep goes on.
      throw;
    }
    co_await borrowed->await_sums(context_, pass, options_.between_slices);
  }
  co_await checksum(pass, &notes, pass.buckets, pass.cursors, pass.sums);
}

// Of twin blocks only the keys are read, and once: they count for both sides, and may repeat.
Steps Scan::checksum_around(const TwinBlocks& twins, ScanPosition& pass, RowNotes& notes) {
  PerSide<Cursor> cursors;
  PerSide<Sums> sums;
  scope_.region = twins.rest;
  notes.limit_runs_to(twins.rest);
  co_await checksum(pass, &notes, pass.buckets, cursors, sums);

  SidePlan keys = context_.plan.sides[kSource];
  keys.columns.resize(keys.key_size);
  std::mutex mutex;
  const auto add = [&](std::size_t side, const Read& read) {
    const Sums part =
        notes.shared_checksums(side, {keys, read.hashing, read.scope, read.slice, read.stop}, pass.buckets);
    const std::scoped_lock lock(mutex);
    for (Sums& all : sums) add_sums(part, all);
  };
  scope_.region = twins.shares;
  const Walk listing{.hashing = hashing_, .scope = scope_, .visit = add};
  co_await walk(context_, listing);
  scope_.region.reset();
  pass.sums = std::move(sums);
  pass.cursors = {Cursor{.done = true}, Cursor{.done = true}};
}

Steps Scan::begin(std::optional<ScanPosition>& position) {
  co_await context_.rest();
  std::optional<SharedPass::Start> start;
  if (shared_ && !shared_->is_read_by(context_.spec.name)) {
    co_await shared_->await_start(context_, start);
    if (!start) shared_.reset();
  }
  if (!start) {
    start.emplace();
    co_await begin_afresh(start->position, start->watched);
    if (shared_) shared_->begin(*start, context_.clock.now());
  }
  start->position.write_marks[kTarget] = write_mark(kTarget);
  if (context_.options.unattended) {
    std::ranges::for_each(start->watched, options_.on_fresh);
    if (const Scope scope{.watermarks = start->position.fresh};
        shared_ && scope.watermarks && context_.plan.allows_incremental()) {
      KeyCensus census(context_, hashing_);
      co_await census.add(scope, {false, true});
      std::ranges::for_each(census.sample(), options_.on_fresh);
    }
  }
  position = std::move(start->position);
}

Steps Scan::begin_afresh(ScanPosition& start, std::vector<Key>& watched) {
  start = {.seed = Lookup3::hash(0, context_.options.seed),
           .began = context_.clock.now(),
           .source_began = context_.source_now(),
           .buckets = choose_buckets()};
  start.write_marks[kSource] = write_mark(kSource);
  // A sibling's target may be a server.
  start.hashed_only_here = !shared_ && std::ranges::none_of(context_.plan.sides, &SidePlan::hashes_itself);
  if (!shared_ && !options_.watermarks) {
    if (can_align(context_)) start.alignment.emplace();
    if (!start.alignment && may_transcribe(context_.plan)) start.transcription.emplace();
  }
  hashing_ = {context_.plan.scheme, start.seed, start.hashed_only_here};
  if (const Scope scope{.watermarks = context_.fresh_range()}; scope.watermarks) {
    KeyCensus census(context_, hashing_);
    // A row that is fresh at only one target must stay in the sums of the others.
    co_await census.add(scope, {true, context_.plan.allows_incremental() && !shared_});
    // When they are too many to leave out of the sums, they are read by value and passed over there.
    start.fresh = scope.watermarks;
    if (context_.plan.scheme == HashScheme::native || census.size() <= kMostPortableHashes)
      start.in_flight = {census.hashes(kSource), census.hashes(kTarget)};
    if (context_.options.unattended) watched = census.sample(kWatchedWhileFollowing);
  }
}

std::string Scan::write_mark(std::size_t side) const {
  TableReader& reader = context_.reader(side);
  return !options_.watermarks && is_sliced(reader.info().extent) ? reader.write_mark(context_.stop) : "";
}

Buckets Scan::choose_buckets() const {
  if (options_.watermarks) return first_buckets(kRowsIfIncremental, std::nullopt);
  const auto rows = context_.estimated_rows();
  const bool by_range = context_.plan.has_key_ranges() && rows.value_or(kFewestRowsForRanges) >= kFewestRowsForRanges;
  return first_buckets(rows, by_range ? context_.key_bounds() : std::nullopt);
}

// A server leaves out its own fresh rows by their watermark, which costs it much less than a list of their keys.
PerSide<Scope> Scan::checksum_scopes(const ScanPosition& position) const {
  PerSide<Scope> scopes{scope_, scope_};
  for (const std::size_t side : kSides) {
    const SidePlan& plan = context_.plan.sides[side];
    if (position.in_flight[side].empty() || !plan.hashes_itself || !plan.watermark ||
        plan.watermark->kind == Kind::text)
      continue;
    scopes[side].fresh = position.fresh;
    scopes[side].excluded.clear();
    std::ranges::set_difference(scope_.excluded, position.in_flight[side], std::back_inserter(scopes[side].excluded));
  }
  return scopes;
}

Steps Scan::checksum(const ScanPosition& position, RowNotes* notes, const Buckets& buckets, PerSide<Cursor>& cursors,
                     PerSide<Sums>& sums, PerSide<bool> sides) {
  std::mutex mutex;
  const PerSide<Scope> scopes = checksum_scopes(position);
  const PerSide<SidePlan> plans = plans_for_checksums(context_, hashing_);
  const auto add = [&](std::size_t side, const Read& read) {
    const Read own{plans[side], read.hashing, scopes[side], read.slice, read.stop};
    const Sums part =
        notes != nullptr ? notes->checksums(side, own, buckets) : read_checksums(context_.reader(side), own, buckets);
    const std::scoped_lock lock(mutex);
    add_sums(part, sums[side]);
  };
  const auto stage = notes != nullptr ? Progress::Stage::checksum : Progress::Stage::narrow;
  Walk summing{hashing_, scope_, stage, add, options_.between_slices, sides};
  if (shared_) {
    summing.visit = [&](std::size_t side, const Read& read) {
      side == kSource ? shared_->read(context_.clock, [&] { add(side, read); }) : add(side, read);
    };
    summing.on_covered = [&](std::size_t side) {
      if (side == kSource) shared_->finish(cursors[side], sums[side]);
    };
  }
  co_await walk(context_, summing, cursors);
}

// A row that is written can move to a slice that was already read. So each such row is looked at, or counted as in
// flight.
Steps Scan::find_written_rows(const PerSide<std::string>& marks) {
  KeyCensus census(context_, hashing_);
  for (const std::size_t side : kSides) {
    if (marks[side].empty() || marks[side] == context_.reader(side).write_mark(context_.stop)) continue;
    const Scope scope{.written_since = marks[side], .excluded = scope_.excluded};
    co_await census.add(scope, {side == kSource, side == kTarget});
  }
  figures_.rows_in_flight +=
      census.size() - static_cast<std::uint64_t>(std::ranges::count_if(census.sample(), options_.on_written));
}

Steps Scan::compare(std::uint64_t expected_rows) {
  RowJoin join(context_.plan, expected_rows, options_.salt,
               std::max(affordable_excerpt(context_.plan, expected_rows), kShortExcerpt));
  const auto add = [&](std::size_t side, const Read& read) {
    join.add(side, context_.reader(side), read, context_.fresh_range());
  };
  const Walk reading{hashing_, scope_, Progress::Stage::compare, add, options_.between_slices};
  co_await walk(context_, reading);
  for (std::size_t partition = 0; partition < join.partitions(); ++partition) {
    if (partition > 0) co_await context_.pause_for({});
    join.join(partition, [&](const Pairing& pairing) {
      if (pairing.fresh) {
        ++figures_.rows_in_flight;
        if (pairing.sides[kSource].rows > 0 && figures_.rows_checked > 0) --figures_.rows_checked;
        return;
      }
      ++figures_.rows_compared;
      if (pairing.difference) {
        ++figures_.candidates;
        options_.on_difference(pairing);
      }
      if (options_.on_compared) options_.on_compared(pairing);
    });
  }
}

}  // namespace driftd
