#include "daemon/report/wording.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

#include "core/checked.h"
#include "daemon/report/escape.h"
#include "daemon/report/text.h"
#include "daemon/status/findings.h"

namespace driftd {
namespace {

std::string estimate_text(const Estimate& estimate) {
  if (estimate.sampled == 0) return "no key was sampled";
  return fmt::format("about {} of keys differ ({}% interval {} to {}), from {} in a sample of {}",
                     percent_text(static_cast<double>(estimate.drifted) / static_cast<double>(estimate.sampled)),
                     estimate.confidence, percent_text(estimate.low), percent_text(estimate.high),
                     count_text(estimate.drifted), count_text(estimate.sampled));
}

void add_findings(const CheckResult& result, std::vector<Fact>& facts) {
  if (result.estimate) facts.push_back({"estimate", estimate_text(*result.estimate)});
  if (const std::uint64_t total = result.drift.total(); total > 0) {
    facts.push_back({result.error ? "known drift" : "drift", counted(total, "row") + ": " + kinds_text(result.drift)});
  }
  if (result.drift_tolerated > 0) facts.push_back({"tolerated", counted(result.drift_tolerated, "row")});
  for (const std::string& note : result.gate_notes) facts.push_back({"gate", note, true});
  if (result.lost_table) {
    facts.push_back({"lost table", "the target lacks the table"});
  } else if (!result.lost_columns.empty()) {
    facts.push_back({"lost columns", listed(result.lost_columns), true});
  }
}

void add_coverage(const CheckResult& result, std::vector<Fact>& facts) {
  if (result.lagging) facts.push_back({"lagging", "the copy did not catch up within max_lag"});
  if (result.replication_lag) facts.push_back({"lag", fmt::format("{:.3f}s", seconds_of(*result.replication_lag))});
  if (result.rows_pending > 0) facts.push_back({"pending", counted(result.rows_pending, "row") + " without a verdict"});
  if (result.rows_in_flight > 0) {
    facts.push_back({"in flight", counted(result.rows_in_flight, "row") + ", too new to judge"});
  }
  facts.push_back({"checked", fmt::format("{} in {:.3f}s, {} value by value{}", counted(result.rows_checked, "row"),
                                          seconds_of(result.duration), count_text(result.rows_compared),
                                          result.mode == Mode::incremental ? " (incremental)" : "")});
  if (result.verified_through) facts.push_back({"as of", time_text(*result.verified_through)});
}

}  // namespace

std::string spaced(std::string_view name) {
  std::string text(name);
  std::ranges::replace(text, '_', ' ');
  return text;
}

std::string verdict_of(const CheckResult& result) {
  std::string state = spaced(name_of(result.state));
  std::ranges::transform(state, state.begin(), [](char c) { return c == ' ' ? c : static_cast<char>(c - 'a' + 'A'); });
  return result.mode == Mode::sample && !result.error ? state + " (estimate)" : state;
}

std::string tally_of(std::span<const CheckResult> results) {
  std::vector<std::string> parts;
  for (const State state : kStates) {
    const auto count = std::ranges::count(results, state, &CheckResult::state);
    if (count > 0) parts.push_back(fmt::format("{} {}", fmt::group_digits(count), spaced(name_of(state))));
  }
  return counted(results.size(), "comparison") + (parts.empty() ? "" : ": ") + listed(parts);
}

std::string gist_of(const CheckResult& result) {
  std::string findings = findings_of(result);
  const std::vector<Cause>& causes = result.explanation.causes;
  if (result.error || causes.empty() || causes.front().kind == Cause::Kind::other) return findings;
  const Cause& main = causes.front();
  return fmt::format("{}; main cause: {}{}{}", findings, spaced(name_of(main.kind)), main.column.empty() ? "" : " in ",
                     main.column);
}

std::string key_text(const std::vector<KeyPart>& key) {
  std::vector<std::string> parts;
  for (const KeyPart& part : key) {
    if (part.type == KeyPart::Type::null) {
      parts.emplace_back("NULL");
    } else {
      parts.push_back(part.type == KeyPart::Type::text ? fmt::format("{:?}", part.text) : part.text);
    }
  }
  return parts.size() == 1 ? parts.front() : fmt::format("({})", listed(parts));
}

std::string value_text(const std::optional<std::string>& value) {
  if (!value) return "NULL";
  return is_json_number(*value) ? *value : fmt::format("{:?}", *value);
}

std::string time_text(Instant time) {
  return fmt::format("{:%F %T} UTC", std::chrono::floor<std::chrono::seconds>(time));
}

std::string percent_text(double share) {
  const double percent = 100 * share;
  if (percent > 0 && percent < 0.001) return "under 0.001%";
  if (percent > 99.9 && percent < 100) return "over 99.9%";
  return fmt::format("{:.3g}%", percent);
}

std::string count_text(std::uint64_t count) { return fmt::to_string(fmt::group_digits(count)); }

std::string kinds_text(const DriftCounts& drift) {
  std::vector<std::string> kinds;
  for (const DriftKind kind : kDriftKinds) {
    if (drift[kind] > 0) kinds.push_back(fmt::format("{} {}", count_text(drift[kind]), name_of(kind)));
  }
  return listed(kinds);
}

std::string listed(const std::vector<std::string>& items) { return fmt::to_string(fmt::join(items, ", ")); }

std::vector<Fact> facts_of(const CheckResult& result) {
  std::vector<Fact> facts;
  if (result.error) facts.push_back({"cause", result.error->message, true});
  add_findings(result, facts);
  if (!result.error && was_checked(result)) add_coverage(result, facts);
  return facts;
}

bool is_worse(const CheckResult& left, const CheckResult& right) {
  const auto rank = [](const CheckResult& result) {
    return std::tuple(result.state == State::in_sync, result.state, ~result.drift.total());
  };
  return rank(left) < rank(right);
}

std::vector<const CheckResult*> worst_first(std::span<const CheckResult> results) {
  std::vector<const CheckResult*> sorted;
  for (const CheckResult& result : results) sorted.push_back(&result);
  std::ranges::stable_sort(sorted, [](const auto* left, const auto* right) { return is_worse(*left, *right); });
  return sorted;
}

}  // namespace driftd
