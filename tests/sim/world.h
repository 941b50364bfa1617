#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <vector>

#include "core/check.h"
#include "core/confirm/fence.h"
#include "tests/support/fake_clock.h"

namespace driftd::sim {

struct Record {
  std::int64_t counter = 0;
  std::int64_t label = 0;
  Instant updated_at;
  std::int64_t version = 0;
  std::int64_t page = 0;
};

using Table = std::map<std::int64_t, Record>;

struct Habits {
  FenceStrength fence = FenceStrength::none;
  bool source_versions = true;
  bool copy_versions = true;
  bool writes = true;
  Duration most_lag{};       // Of the table behind the stream.
  Duration longest_stall{};  // Of the stream, and so of the fence.
  double failure_rate = 0;   // Of each query.
};

// A source under writes and a copy that follows it, on a fake clock. Every query takes time, during which both move.
class World {
 public:
  // Keys below kQuiet are never written. The hot ones are written all the time.
  static constexpr std::int64_t kQuiet = 20;
  static constexpr std::int64_t kFirstHot = 60;
  static constexpr std::int64_t kFirstFlipping = 63;
  static constexpr std::int64_t kKeys = 66;
  static constexpr std::int64_t kPages = 12;

  World(std::uint64_t seed, const Habits& chosen);

  void advance_to(Instant until);
  [[nodiscard]] Opener opener();
  [[nodiscard]] std::int64_t below(std::int64_t limit) {
    return static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(limit));
  }

  void write(std::int64_t key, const std::optional<Record>& record);
  void stall_until(Instant until) { stalled_until_ = until; }
  // Makes a key's copy follow again, and sends its row anew.
  void repair(std::int64_t key);

  FakeClock clock;
  Habits habits;
  Table source;
  Table copy;
  std::set<std::int64_t> lost_rows;    // The copy drops every change to these.
  std::set<std::int64_t> lost_labels;  // It applies their changes, except to the label.
  std::vector<DailyWindow> sweep_windows;
  Duration rest{};              // That the load budget demands before each read.
  std::uint64_t rows_read = 0;  // By scans.

 private:
  class Reader;
  class StreamFence;

  struct Change {
    std::int64_t key = 0;
    std::optional<Record> record;
    std::int64_t position = 0;
    Instant due;
  };

  void query();
  void write_something();
  void replicate();
  void store(Table& table, std::int64_t key, std::optional<Record> record);

  std::mt19937_64 random_;
  std::deque<Change> stream_;
  std::deque<Change> loading_;
  std::int64_t written_ = 0;
  std::int64_t streamed_ = 0;
  std::int64_t applied_ = 0;
  std::int64_t versions_ = 0;
  Instant next_write_ = clock.now();
  Instant stalled_until_;
};

}  // namespace driftd::sim
