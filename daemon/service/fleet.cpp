#include "daemon/service/fleet.h"

#include <fmt/format.h>

#include <set>
#include <utility>

#include "core/result_json.h"
#include "daemon/history/fingerprint.h"
#include "daemon/service/log.h"

namespace driftd {
namespace {

// How long a step may block before others take its worker's place.
constexpr Duration kPatience = std::chrono::seconds(2);

void log_about(const std::string& name, LogLevel level, std::string_view message, JsonFields fields = {}) {
  fields.emplace(fields.begin(), "comparison", json_string(name));
  write_log(level, message, fields);
}

}  // namespace

Fleet::Fleet(EventLoop& loop, const Clock& clock, const Audience& audience)
    : clock_(clock), audience_(audience), agenda_(clock), runner_(loop, clock, 1, kPatience), alarm_(loop) {}

void Fleet::configure(const Config& config, Connections connections) {
  drop_all_but(config.comparisons);
  const Fingerprints fingerprints(config.connections);
  std::vector<ComparisonConfig> changed;
  for (const ComparisonConfig& comparison : config.comparisons) {
    const auto member = members_.find(comparison.spec.name);
    if (member != members_.end() && member->second.config == comparison &&
        connections.same_route(comparison.spec, connections_)) {
      continue;
    }
    reconfigure(comparison, fingerprints.of(comparison.spec));
    changed.push_back(comparison);
  }
  connections_ = std::move(connections);
  agenda_.add(changed);
  for (const ComparisonConfig& comparison : changed) show_next_run(comparison.spec.name);
  runner_.set_workers(config.workers);
}

void Fleet::drop_all_but(const std::vector<ComparisonConfig>& comparisons) {
  std::set<std::string_view> kept;
  for (const ComparisonConfig& comparison : comparisons) kept.insert(comparison.spec.name);
  std::erase_if(members_, [&](const auto& entry) {
    const auto& [name, member] = entry;
    if (kept.contains(name)) return false;
    if (member.job) runner_.cancel(*member.job);
    agenda_.remove(name);
    audience_.board.remove(name);
    audience_.webhook.forget(name);
    return true;
  });
}

void Fleet::reconfigure(const ComparisonConfig& comparison, std::string fingerprint) {
  const std::string& name = comparison.spec.name;
  Member& member = members_[name];
  member.config = comparison;
  if (member.job) {
    member.outdated = true;
    runner_.cancel(*member.job);
  }
  const auto before = audience_.board.find(name);
  if (member.fingerprint != fingerprint) {
    member.fingerprint = std::move(fingerprint);
    member.ledger = new_ledger();
    audience_.board.remove(name);
    if (before) audience_.history.save_checkpoint(name, {});
  }
  audience_.board.add(name, stale_after(comparison, clock_.now()));
  if (before) audience_.board.set_paused_until(name, before->paused_until);
}

void Fleet::restore(const std::vector<SavedState>& states) {
  for (const SavedState& saved : states) {
    if (const auto member = members_.find(saved.comparison); member != members_.end()) restore(member->second, saved);
  }
}

void Fleet::restore(Member& member, const SavedState& saved) {
  if (!member.ever_paused && saved.paused_until > clock_.now()) apply_pause(saved.comparison, saved.paused_until);
  if (saved.result) {
    if (saved.fingerprint != member.fingerprint) return;
    if (audience_.board.restore(*saved.result)) audience_.webhook.restore(*saved.result);
  }
  if (member.ever_checked || saved.ledger.empty()) return;
  try {
    member.ledger = load_ledger(saved.ledger);
  } catch (const Error& error) {
    log_about(saved.comparison, LogLevel::warn, "saved progress is unreadable; starting with a full sweep",
              {{"error", json_string(error.what())}});
  }
}

void Fleet::wake() {
  if (after_stop_) {
    if (runner_.idle()) after_stop_();
    return;
  }
  for (const Agenda::Due& due : agenda_.take_due()) start(due);
  if (const auto next = agenda_.next_due()) alarm_.set(*next - clock_.now(), [this] { wake(); });
}

void Fleet::run_now(const std::string& name) {
  if (!members_.contains(name)) return;
  log_about(name, LogLevel::info, "sweep requested");
  agenda_.request_sweep(name);
  show_next_run(name);
  wake();
}

void Fleet::pause(const std::string& name, std::optional<Instant> until) {
  if (!members_.contains(name)) return;
  members_.at(name).ever_paused = true;
  audience_.history.save_pause(name, until);
  apply_pause(name, until);
  wake();
}

void Fleet::apply_pause(const std::string& name, std::optional<Instant> until) {
  agenda_.pause_until(name, until.value_or(Instant{}));
  audience_.board.set_paused_until(name, until);
  show_next_run(name);
  if (!until) {
    log_about(name, LogLevel::info, "resumed");
    return;
  }
  if (const auto job = members_.at(name).job) runner_.cancel(*job);
  log_about(name, LogLevel::info, "paused", {{"until", json_time(until)}});
}

void Fleet::stop(EventLoop::Task then) {
  after_stop_ = std::move(then);
  runner_.cancel_all();
  wake();
}

void Fleet::start(const Agenda::Due& due) {
  Member& member = members_.at(due.name);
  member.ever_checked = true;
  const auto on_checkpoint = [this, name = due.name](JobId job, std::string ledger) {
    const Member* const current = owner(name, job);
    if (current == nullptr || current->outdated) return;
    audience_.history.save_checkpoint(name, std::move(ledger));
    log_about(name, LogLevel::debug, "progress saved");
  };
  const auto on_finish = [this, due](JobId job, Outcome outcome) {
    if (Member* const current = owner(due.name, job)) {
      conclude(*current, due.request, std::move(outcome));
      show_next_run(due.name);
    }
    wake();
  };
  member.job = runner_.start({.spec = member.config.spec,
                              .route = connections_.route(member.config.spec),
                              .ledger = member.ledger,
                              .options = {.request = due.request, .unattended = true},
                              .timeout = member.config.timeout,
                              .on_checkpoint = on_checkpoint,
                              .on_finish = on_finish});
  show_next_run(due.name);
  log_about(due.name, LogLevel::debug, due.request == Request::follow_up ? "follow-up queued" : "run queued");
}

void Fleet::conclude(Member& member, Request request, Outcome outcome) {
  const std::string& name = member.config.spec.name;
  const std::optional<Failure>& error = outcome.result.error;
  member.job.reset();
  if (std::exchange(member.outdated, false)) {
    agenda_.abandon(name);
    return;
  }
  if (outcome.cancelled) {
    agenda_.abandon(name);
  } else if (const auto delay = agenda_.finish(name, {.failure = error ? std::optional(error->kind) : std::nullopt,
                                                      .next_look = outcome.next_look,
                                                      .has_indexed_watermark = outcome.has_indexed_watermark})) {
    log_about(name, LogLevel::warn, "check failed; retrying",
              {{"delay_seconds", fmt::to_string(seconds_of(*delay))}, {"error", json_string(error->message)}});
  } else {
    publish(audience_, member.config.spec, request, std::move(outcome));
    return;
  }
  audience_.history.save_checkpoint(name, std::move(*outcome.saved_ledger));
}

void Fleet::show_next_run(const std::string& name) { audience_.board.set_next_run(name, agenda_.next_run(name)); }

Fleet::Member* Fleet::owner(const std::string& name, JobId job) {
  const auto member = members_.find(name);
  return member != members_.end() && member->second.job == job ? &member->second : nullptr;
}

}  // namespace driftd
