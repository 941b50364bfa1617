#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

namespace driftd {

// Tells whether a follower has applied all that its leader had committed at some moment. Calls throw Error.
class Fence {
 public:
  virtual ~Fence() = default;
  // The leader's position now.
  [[nodiscard]] virtual std::string position(const std::stop_token& stop) = 0;
  // How many of these positions, which ascend, the follower has reached. An unknown position reaches none.
  [[nodiscard]] virtual std::size_t reached(const std::vector<std::string>& positions, const std::stop_token& stop) = 0;
};

enum class FenceStrength : std::uint8_t {
  none,
  weak,     // It can run ahead of the table.
  ordered,  // Once it is passed, the copy is at least as new as the source was.
  exact,    // Besides, the copy goes through every change.
};

// The evidence that tells lag from drift for one pair of tables.
struct Fencing {
  FenceStrength strength = FenceStrength::none;
  std::string description;          // Also names the stream: positions mean nothing under another description.
  std::unique_ptr<Fence> forward;   // The copy follows the source. Set unless the strength is none.
  std::unique_ptr<Fence> backward;  // Set when the copy may be ahead of the source.
  bool carries_schema = false;      // Changes of columns arrive by the same stream.
};

}  // namespace driftd
