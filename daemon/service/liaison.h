#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "core/history_store.h"
#include "daemon/service/fleet.h"
#include "daemon/service/peers.h"

namespace driftd {

// Keeps the fleet in step with the history. It passes on stored states, pauses and acks and, on a history with leases,
// decides which comparisons this daemon checks. The scheduler's pulse drives it, so a daemon whose scheduler is stuck
// loses its leases. Use from the loop's thread.
class Liaison {
 public:
  // All must outlive the liaison.
  Liaison(Fleet& fleet, const Audience& audience, bool has_leases);

  // After each Fleet::configure.
  void note_configuration();
  // About once a second. Nothing is taken up before the first.
  void pulse();
  void on_news(News news, std::int64_t stored);

  // For Fleet::Hooks.
  [[nodiscard]] bool may_act();
  void offer_to_heir(const std::string& name);

 private:
  using Steady = std::chrono::steady_clock;

  struct Lease {
    std::string holder;
    std::int64_t term = 0;
    std::string heir;
    std::int64_t released_term = -1;
    std::int64_t sweep_request = 0;
    std::int64_t served_sweep = 0;
    bool contested = false;  // Another daemon checks other data under this name.
  };

  void ask();
  void note_lease(const SavedState& state);
  void decide();
  // For a comparison whose lease this daemon lacks: whether it must check it all the same.
  [[nodiscard]] bool checks_without_lease(const std::string& name, Lease& lease, bool cut_off);
  void serve_request(const std::string& name, Lease& lease);
  [[nodiscard]] bool holds(const Lease& lease) const;
  [[nodiscard]] bool is_cut_off() const;

  Fleet& fleet_;
  Audience audience_;
  bool has_leases_;
  bool started_ = false;
  std::shared_ptr<const Roster> roster_;
  Peers peers_;
  std::map<std::string, Lease> leases_;  // For each configured comparison.
  std::map<std::string, std::int64_t> claims_;

  std::int64_t known_ = 0;
  std::int64_t asked_edition_ = 0;
  std::optional<Steady::time_point> asked_at_;  // While an answer is awaited.
  bool ever_heard_ = false;
  Steady::time_point heard_at_ = Steady::now();
  Steady::time_point last_pass_ = Steady::now();
  std::optional<Steady::time_point> thawed_at_;  // After the process was frozen, until it has heard what it missed.
};

}  // namespace driftd
