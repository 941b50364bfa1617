#include "core/check.h"

#include <algorithm>
#include <exception>

#include "core/confirm/gatekeeper.h"
#include "core/confirm/review.h"
#include "core/explain/schema_diff.h"
#include "core/scanning.h"

namespace driftd {
namespace {

using namespace std::chrono_literals;

constexpr int kAttemptsAfterConflict = 4;

std::optional<Instant> earliest(std::optional<Instant> a, std::optional<Instant> b) {
  return a && b ? std::min(a, b) : std::max(a, b);
}

}  // namespace

class Check::Stages {
 public:
  Stages(ComparisonSpec spec, Opener opener, std::shared_ptr<Ledger> ledger, const Clock& clock, CheckOptions options,
         std::stop_token stop)
      : context_{std::move(spec), clock, std::move(options), std::move(stop)},
        opener_(std::move(opener)),
        ledger_(std::move(ledger)),
        root_(run()) {}

  std::optional<Instant> advance() {
    if (finished_) return std::nullopt;
    try {
      if (const auto wake = context_.stepper.advance(root_)) return wake;
    } catch (const Error& error) {
      result.error = {error.kind(), error.what()};
    } catch (const std::exception& error) {
      result.error = {ErrorKind::internal, error.what()};
    }
    finish();
    return std::nullopt;
  }

  CheckResult result;
  std::optional<Instant> next_look;
  bool scanned = false;
  bool indexed_watermark = false;

 private:
  Steps run() {
    result.started_at = context_.clock.now();
    for (int attempt = 1;; ++attempt) {
      try {
        co_await check_once();
        co_return;
      } catch (const Replaced&) {
        ledger_->unfinished_sweep.reset();
        ledger_->needs_sweep = true;
        if (attempt == kAttemptsAfterConflict) throw;
      } catch (const Conflict&) {
        if (attempt == kAttemptsAfterConflict) throw;
      }
      co_await context_.pause_for(attempt * 250ms);
    }
  }

  Steps check_once() {
    open();
    Confirmation confirmation(context_, *ledger_);
    FenceWatch& fence = confirmation.fence();
    const bool follow_up = context_.options.request == Request::follow_up;
    fence.poll();
    if (!follow_up) fence.mark(ledger_->looks);
    co_await note_lost_columns(confirmation);

    Scanning scanning(context_, *ledger_, confirmation);
    co_await scanning.run();
    co_await confirmation.run(!follow_up || scanning.scanned());
    if (!context_.options.unattended && confirmation.overflow_is_ripe()) co_await scanning.decide_overflow();
    scanning.conclude();
    if (const auto estimate = scanning.estimate()) ledger_->estimate = estimate;
    if (!target_is_absent_) co_await ledger_->inspection.refresh(context_, ledger_->last_sweep_began);
    fence.poll();

    scanned = scanning.scanned();
    result.rows_in_flight = confirmation.hot_rows();
    result.lagging = confirmation.lagging() || (ledger_->columns_lost_since && fence.overdue());
    result.replication_lag = fence.lag();
    next_look = earliest(confirmation.next_look(), scanning.next_sweep());
    if (ledger_->columns_lost_since) {
      next_look = earliest(next_look, std::max(*ledger_->columns_lost_since + confirmation.patience().steady,
                                               context_.clock.now() + 1s));
    }
  }

  void open() {
    open_and_plan(context_.spec, opener_, context_.stop, context_.tables, context_.plan);
    const TableInfo& source = context_.reader(kSource).info();
    const TableInfo& target = context_.reader(kTarget).info();
    target_is_absent_ = target.absent;
    if (!target_is_absent_) {
      require_gated_columns(context_.spec, source, context_.plan);
      result.schema_changes = schema_changes_of(context_.spec, {&source, &target}, context_.plan);
    }
    ledger_->adopt(context_);
    const auto& watermark = context_.plan.sides[kSource].watermark;
    indexed_watermark = context_.plan.allows_incremental() && watermark && watermark->indexed;
  }

  // A new column can be lag too: a standby has yet to replay it, or a loader to add it.
  Steps note_lost_columns(Confirmation& confirmation) {
    const bool known = context_.plan.lost_columns == ledger_->lost_columns && !ledger_->columns_lost_since;
    bool arrived = true;
    if (!context_.plan.lost_columns.empty() && !known && context_.tables.fencing.carries_schema) {
      const auto awaited = context_.plan.lost_columns;
      confirmation.fence().mark(ledger_->looks);
      co_await confirmation.fence().await(context_.options.unattended ? std::optional(context_.clock.now() + 2s)
                                                                      : std::nullopt);
      arrived = confirmation.fence().caught_up();
      open();
      arrived = arrived && context_.plan.lost_columns == awaited;
    }
    const bool was_drift = !ledger_->lost_columns.empty() && !ledger_->columns_lost_since;
    const Instant since = ledger_->columns_lost_since.value_or(context_.clock.now());
    const bool waited = !context_.options.unattended || context_.clock.now() >= since + confirmation.patience().steady;
    ledger_->lost_columns = context_.plan.lost_columns;
    const bool settled = ledger_->lost_columns.empty() || was_drift || (arrived && waited);
    ledger_->columns_lost_since = settled ? std::nullopt : std::optional(since);
  }

  void finish() {
    finished_ = true;
    context_.tables = {};
    result.comparison = context_.spec.name;
    result.duration = context_.clock.now() - result.started_at;
    ledger_->describe(context_.spec, result);
    result.lost_table = target_is_absent_ && !result.lost_columns.empty();
    apply_gates();
    if (!result.error) {
      const ScanFigures& scan = ledger_->last_scan;
      result.mode = scan.mode;
      if (scan.mode == Mode::sample) result.estimate = ledger_->estimate;
      result.rows_checked = scan.rows_checked;
      result.rows_compared = scan.rows_compared;
      result.rows_in_flight += scan.rows_in_flight;
      result.segments_scanned = scan.segments;
      result.candidates_before_recheck = scan.candidates;
      if (!context_.spec.watermark_column.empty()) result.cutoff = ledger_->cutoff;
    }
    result.state = state_of(result, *ledger_, context_.options.unattended);
  }

  void apply_gates() {
    const Gatekeeper gates(context_.spec.gates, *ledger_, context_.options.acks, context_.clock.now());
    gates.judge(result);
    for (auto& [key, suspect] : ledger_->suspects) suspect.acknowledged = gates.is_acknowledged(suspect);
  }

  Context context_;
  Opener opener_;
  std::shared_ptr<Ledger> ledger_;
  Steps root_;
  bool finished_ = false;
  bool target_is_absent_ = false;
};

Check::Check(ComparisonSpec spec, Opener opener, std::shared_ptr<Ledger> ledger, const Clock& clock,
             CheckOptions options, std::stop_token stop)
    : stages_(std::make_unique<Stages>(std::move(spec), std::move(opener), std::move(ledger), clock, std::move(options),
                                       std::move(stop))) {}

Check::~Check() = default;

std::optional<Instant> Check::advance() { return stages_->advance(); }
const CheckResult& Check::result() const { return stages_->result; }
bool Check::scanned() const { return stages_->scanned; }
std::optional<Instant> Check::next_look() const { return stages_->next_look; }
bool Check::has_indexed_watermark() const { return stages_->indexed_watermark; }

}  // namespace driftd
