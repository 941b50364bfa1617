#pragma once

#include <cstdint>
#include <optional>

#include "core/clock.h"
#include "core/confirm/fence.h"
#include "core/spec.h"

namespace driftd {

// What is known as a look begins. A look is one read of the suspects: the copy first, then the source.
struct Evidence {
  FenceStrength strength = FenceStrength::none;
  std::uint64_t look = 0;         // Its serial number.
  std::uint64_t passed_look = 0;  // The copy has passed a position that was taken after this look.
  Instant began;

  [[nodiscard]] bool conclusive() const { return strength >= FenceStrength::ordered; }
};

// How long a difference must last.
struct Patience {
  Patience(const ComparisonSpec& spec, FenceStrength strength, bool is_unattended);

  bool unattended;
  Duration steady{};  // For a row that is steady at the source.
  Duration hot{};     // For one that is not.
  Duration delay{};   // Between the looks of an attended check.
  std::uint32_t rounds = 1;
};

// A condition that has held at every look since one.
struct Streak {
  std::uint64_t awaited_look = 0;
  std::optional<Instant> cleared_at;  // When the copy had its first chance to catch up.
  std::uint32_t rounds = 0;           // Looks since then. Under a conclusive fence, each passed it anew.

  [[nodiscard]] static Streak start(const Evidence& evidence, Instant now);
  void extend(const Evidence& evidence);
  [[nodiscard]] bool outlasts(Duration wait, std::uint32_t least_rounds, const Evidence& evidence) const;
};

}  // namespace driftd
