// Every metric's name is in this file. docs/metrics.md explains them.

#include "daemon/metrics/series.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <functional>
#include <sstream>
#include <utility>

#include "core/checked.h"
#include "core/result_json.h"
#include "daemon/metrics/process.h"
#include "daemon/report/text.h"

namespace driftd {
namespace {

using Label = prometheus::ClientMetric::Label;
using Type = prometheus::MetricType;

Label label(const char* name, std::string_view value) { return {name, std::string(value)}; }

// Adds samples to a family, each with the label of its comparison or connection.
class Samples {
 public:
  Samples(prometheus::MetricFamily& family, std::vector<Label> labels) : family_(family), labels_(std::move(labels)) {}

  template <typename Number, typename... Labels>
  void add(Number value, Labels... labels) const {
    prometheus::ClientMetric& sample = next();
    (sample.label.push_back(std::move(labels)), ...);
    sample.gauge.value = sample.counter.value = static_cast<double>(value);
  }
  void add(Duration duration) const { add(seconds_of(duration)); }
  void add(Instant time) const { add(time.time_since_epoch()); }
  template <typename Value>
  void add(const std::optional<Value>& value) const {
    if (value) add(*value);
  }

  void add_summary(std::uint64_t count, Duration sum) const {
    next().summary = {.sample_count = count, .sample_sum = seconds_of(sum)};
  }

 private:
  prometheus::ClientMetric& next() const { return family_.metric.emplace_back(prometheus::ClientMetric{labels_}); }

  prometheus::MetricFamily& family_;
  std::vector<Label> labels_;
};

// Serialises one family at a time, so that a large fleet is never in memory as samples all at once.
class Page {
 public:
  explicit Page(const MetricsSnapshot& snapshot) : snapshot_(snapshot) {}

  void per_comparison(Type type, const char* name, const char* help,
                      const std::function<void(const Samples&, const ComparisonStatus&)>& fill) {
    prometheus::MetricFamily& family = begin(type, name, help);
    for (const auto& status : snapshot_.comparisons) {
      fill(Samples(family, {label("comparison", status->result->comparison)}), *status);
    }
    end();
  }

  void per_result(const char* name, const char* help,
                  const std::function<void(const Samples&, const CheckResult&)>& fill) {
    per_comparison(Type::Gauge, name, help,
                   [&](const Samples& out, const ComparisonStatus& status) { fill(out, *status.result); });
  }

  void per_connection(Type type, const char* name, const char* help,
                      const std::function<void(const Samples&, const ConnectionCounts&)>& fill) {
    prometheus::MetricFamily& family = begin(type, name, help);
    for (const auto& [connection, counts] : snapshot_.connections) {
      fill(Samples(family, {label("connection", connection)}), counts);
    }
    end();
  }

  void once(Type type, const char* name, const char* help, const std::function<void(const Samples&)>& fill) {
    fill(Samples(begin(type, name, help), {}));
    end();
  }

  [[nodiscard]] const MetricsSnapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] std::string text() && { return std::move(text_).str(); }

 private:
  prometheus::MetricFamily& begin(Type type, const char* name, const char* help) {
    return families_.emplace_back(prometheus::MetricFamily{.name = name, .help = help, .type = type});
  }

  void end() {
    if (!families_.front().metric.empty()) prometheus::TextSerializer().Serialize(text_, families_);
    families_.clear();
  }

  const MetricsSnapshot& snapshot_;
  std::vector<prometheus::MetricFamily> families_;
  std::ostringstream text_;
};

template <typename Key>
std::uint64_t count_of(const std::map<Key, std::uint64_t>& counts, const Key& key) {
  const auto found = counts.find(key);
  return found == counts.end() ? 0 : found->second;
}

void add_verdicts(Page& page) {
  using Result = const CheckResult&;
  page.per_result("driftd_comparison_state", "1 for the comparison's state, 0 for the others.",
                  [](const Samples& out, Result result) {
                    for (const State state : kStates) out.add(result.state == state, label("state", name_of(state)));
                  });
  page.per_result("driftd_drift_alerting",
                  "1 while drift that no gate tolerates is known, even if the last run failed.",
                  [](const Samples& out, Result result) { out.add(result.has_drift()); });
  page.per_result("driftd_lagging", "1 while the copy is behind by more than max_lag, whatever the state.",
                  [](const Samples& out, Result result) { out.add(result.lagging); });
  page.per_result("driftd_drift_rows", "Rows confirmed to have drifted.", [](const Samples& out, Result result) {
    for (const DriftKind kind : kDriftKinds) out.add(result.drift[kind], label("kind", name_of(kind)));
  });
  page.per_result("driftd_pending_rows", "Differing rows that are not yet known to be lag or drift.",
                  [](const Samples& out, Result result) { out.add(result.rows_pending); });
  page.per_result("driftd_unverified_rows", "Rows that the verdict leaves out.", [](const Samples& out, Result result) {
    out.add(result.rows_in_flight, label("reason", "in_flight"));
    out.add(result.rows_pending, label("reason", "pending"));
  });
  page.per_result("driftd_schema_mismatch_columns", "Source columns that the target lacks.",
                  [](const Samples& out, Result result) { out.add(result.lost_columns.size()); });
  page.per_result("driftd_verified_through_timestamp_seconds", "The time as of which every row is known.",
                  [](const Samples& out, Result result) { out.add(result.verified_through); });
  page.per_result("driftd_last_run_timestamp_seconds", "When the last check ended, whatever its outcome.",
                  [](const Samples& out, Result result) {
                    if (was_checked(result)) out.add(finished_at(result));
                  });
  page.per_result("driftd_replication_lag_seconds", "How far the copy was behind, as measured by the fence.",
                  [](const Samples& out, Result result) { out.add(result.replication_lag); });
  page.once(Type::Gauge, "driftd_build_info", "Always 1.",
            [&](const Samples& out) { out.add(1, label("version", page.snapshot().version)); });
}

void add_cause_rows(const Samples& out, const CheckResult& result) {
  std::map<std::pair<Cause::Kind, std::string>, std::uint64_t> rows;  // A column may have two time shifts.
  for (const Cause& cause : result.explanation.causes) rows[{cause.kind, printable(cause.column)}] += cause.rows;
  for (const auto& [cause, count] : rows)
    out.add(count, label("cause", name_of(cause.first)), label("column", cause.second));
}

void add_schema_changes(const Samples& out, const CheckResult& result) {
  std::map<SchemaChange::Kind, std::uint64_t> columns;
  for (const SchemaChange& change : result.schema_changes) ++columns[change.kind];
  for (const auto& [kind, count] : columns) out.add(count, label("kind", name_of(kind)));
}

void add_divergences(const Samples& out, const CheckResult& result) {
  for (const StatisticsDiff& column : result.statistics) {
    if (column.divergence) out.add(*column.divergence, label("column", printable(column.column)));
  }
}

template <auto Field>
void add_outcomes(const Samples& out, const CheckResult& result) {
  for (const RuleOutcome& outcome : result.checks) {
    out.add(outcome.*Field, label("check", outcome.name), label("side", outcome.side));
  }
}

void add_explanations(Page& page) {
  using Result = const CheckResult&;
  page.per_result("driftd_tolerated_rows", "Drifted rows that a gate or an acknowledgement lets pass.",
                  [](const Samples& out, Result result) { out.add(result.drift_tolerated); });
  page.per_result("driftd_drift_cause_rows", "Drifted rows by their likely cause and column.", add_cause_rows);
  page.per_result("driftd_schema_changes", "Columns that differ between the two schemas.", add_schema_changes);
  page.per_result("driftd_check_passed", "1 for a rule of `checks` that held, 0 for one that failed.",
                  add_outcomes<&RuleOutcome::passed>);
  page.per_result("driftd_check_rows", "Rows that a rule of `checks` counted, or that break it.",
                  add_outcomes<&RuleOutcome::rows>);
  page.per_result("driftd_distribution_divergence", "KL divergence of the target's column from the source's.",
                  add_divergences);
  page.per_result("driftd_shifted_columns", "Columns whose divergence is over the threshold.",
                  [](const Samples& out, Result result) {
                    if (result.statistics.empty()) return;
                    out.add(std::ranges::count_if(result.statistics, &StatisticsDiff::shifted));
                  });
}

void add_run_counts(const Samples& out, const ComparisonStatus& status) {
  auto runs = status.totals.runs;
  // increase() misses a series' first step, so those that alerts watch start at zero.
  for (const Mode mode : {Mode::full, Mode::incremental}) runs.try_emplace({mode, State::error}, 0);
  for (const auto& [kind, count] : runs) {
    out.add(count, label("mode", name_of(kind.first)), label("result", name_of(kind.second)));
  }
}

void add_schedules(Page& page) {
  using Status = const ComparisonStatus&;
  const Instant now = page.snapshot().now;
  page.per_comparison(Type::Gauge, "driftd_paused", "1 while the comparison is paused.",
                      [&](const Samples& out, Status status) { out.add(status.is_paused(now)); });
  page.per_comparison(Type::Gauge, "driftd_stale", "1 while the last full verification is too old.",
                      [&](const Samples& out, Status status) { out.add(status.is_stale(now)); });
  page.per_comparison(Type::Gauge, "driftd_leader",
                      "1 while this daemon checks the comparison, 0 while it follows another.",
                      [](const Samples& out, Status status) { out.add(status.leader); });
  page.per_comparison(Type::Gauge, "driftd_next_run_timestamp_seconds", "When the next run is due.",
                      [](const Samples& out, Status status) { out.add(status.next_run); });
  page.per_comparison(Type::Counter, "driftd_runs_total", "Finished runs, by the state that they ended in.",
                      add_run_counts);
  page.per_comparison(Type::Summary, "driftd_run_duration_seconds", "How long runs took, their waits included.",
                      [](const Samples& out, Status status) {
                        std::uint64_t runs = 0;
                        for (const auto& [kind, count] : status.totals.runs) runs += count;
                        out.add_summary(runs, status.totals.duration);
                      });
  page.per_comparison(Type::Counter, "driftd_rows_checked_total", "Source rows covered by a checksum.",
                      [](const Samples& out, Status status) { out.add(status.totals.rows_checked); });
}

void add_connections(Page& page) {
  using Counts = const ConnectionCounts&;
  page.per_connection(Type::Gauge, "driftd_connection_up", "Whether the database answered when it was last used.",
                      [](const Samples& out, Counts counts) { out.add(counts.up); });
  page.per_connection(Type::Summary, "driftd_query_duration_seconds", "How long queries took.",
                      [](const Samples& out, Counts counts) { out.add_summary(counts.queries, counts.query_time); });
  page.per_connection(Type::Counter, "driftd_query_errors_total", "Failed queries and attempts to connect.",
                      [](const Samples& out, Counts counts) {
                        for (int index = 0; index <= static_cast<int>(ErrorKind::internal); ++index) {
                          const auto kind = static_cast<ErrorKind>(index);
                          out.add(count_of(counts.errors, kind), label("reason", name_of(kind)));
                        }
                      });
  page.per_connection(Type::Counter, "driftd_throttled_seconds_total", "Time that checks waited for the load budget.",
                      [](const Samples& out, Counts counts) { out.add(counts.throttled); });
}

void add_daemon(Page& page) {
  const DaemonCounts& daemon = page.snapshot().daemon;
  page.once(Type::Counter, "driftd_history_writes_total",
            "Results stored, dropped or refused, and attempts that failed.", [&](const Samples& out) {
              out.add(count_of(daemon.history_writes, WriteOutcome::ok), label("result", "ok"));
              out.add(count_of(daemon.history_writes, WriteOutcome::error), label("result", "error"));
              out.add(count_of(daemon.history_writes, WriteOutcome::dropped), label("result", "dropped"));
              out.add(count_of(daemon.history_writes, WriteOutcome::refused), label("result", "refused"));
            });
  page.once(Type::Gauge, "driftd_config_last_reload_successful", "0 after a reload that was refused.",
            [&](const Samples& out) { out.add(daemon.reload_successful); });

  const ProcessUsage usage = process_usage();
  page.once(Type::Gauge, "process_start_time_seconds", "When the daemon started.",
            [&](const Samples& out) { out.add(daemon.started_at); });
  page.once(Type::Counter, "process_cpu_seconds_total", "User and system CPU time.",
            [&](const Samples& out) { out.add(usage.cpu_seconds); });
  page.once(Type::Gauge, "process_resident_memory_bytes", "Resident memory.",
            [&](const Samples& out) { out.add(usage.resident_bytes); });
  page.once(Type::Gauge, "process_open_fds", "Open file descriptors.",
            [&](const Samples& out) { out.add(usage.open_descriptors); });
}

}  // namespace

std::string verdict_series(const MetricsSnapshot& snapshot) {
  Page page(snapshot);
  add_verdicts(page);
  add_explanations(page);
  return std::move(page).text();
}

std::string all_series(const MetricsSnapshot& snapshot) {
  Page page(snapshot);
  add_verdicts(page);
  add_explanations(page);
  add_schedules(page);
  add_connections(page);
  add_daemon(page);
  return std::move(page).text();
}

}  // namespace driftd
