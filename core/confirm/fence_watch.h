#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/context.h"

namespace driftd {

// The positions of the source that the copy has yet to pass.
struct Marks {
  struct Mark {
    std::string position;
    std::uint64_t after_look = 0;
    Instant taken_at;
    Duration waited{};  // Its age when it was last found unpassed.
  };

  std::string stream;  // Fencing::description.
  std::vector<Mark> outstanding;
  std::uint64_t passed_look = 0;
  Duration last_lag{};  // How long the latest mark that was passed had waited.
};

// Takes and follows marks. Without a fence it does nothing, and no mark is ever outstanding.
class FenceWatch {
 public:
  FenceWatch(Context& context, Marks& marks) : context_(context), marks_(marks) {}

  void mark(std::uint64_t after_look);
  void poll();
  // Polls until the copy has passed every mark, the oldest is overdue, or the deadline comes.
  Steps await(std::optional<Instant> deadline = std::nullopt);

  [[nodiscard]] bool caught_up() const { return marks_.outstanding.empty(); }
  // Whether a mark has waited for `max_lag`. With `since`, only a mark taken later counts.
  [[nodiscard]] bool overdue(std::optional<Instant> since = std::nullopt) const;
  // A lower bound. Nothing without a fence.
  [[nodiscard]] std::optional<Duration> lag() const;
  // When it is worth polling again. Only while a mark is outstanding.
  [[nodiscard]] Instant next_poll(Duration shortest, Duration longest) const;

 private:
  Context& context_;
  Marks& marks_;
};

}  // namespace driftd
