#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace driftd {

inline constexpr std::uint64_t kSmallestBunch = 4;

// Rows that lie next to each other.
struct Window {
  std::uint64_t missing = 0;
  std::uint64_t present = 0;
};

[[nodiscard]] bool is_beyond_chance(Window window, Window all);

// Finds where missing rows lie together along one order, by how few of the rows that arrived lie between them.
// Positions sort as bytes. Memory is bounded, as long as a large table's rows come in no particular order.
class Bunching {
 public:
  struct Bunch {
    std::string first;
    std::string last;
    std::uint64_t rows = 0;
  };

  // Whether to call add_landmark() for this row that is not missing. Call it once for each.
  [[nodiscard]] bool wants_landmark() { return !sorted_ && present_++ % stride_ == 0; }
  void add_landmark(std::string position);
  void add_missing(std::string position);

  // Those that chance does not explain, in order. Up to `slack` landmarks may lie between two rows of one.
  [[nodiscard]] std::vector<Bunch> bunches(std::size_t slack);

 private:
  void sort_out();

  std::vector<std::string> landmarks_;  // A sample of the rows that arrived.
  std::uint64_t present_ = 0;
  std::uint64_t stride_ = 1;
  bool sorted_ = false;
  std::vector<std::string> unsorted_;
  std::uint64_t missing_ = 0;
  // Twice the number of landmarks before them, and one more for those at the very position of the next.
  std::map<std::size_t, Bunch> stretches_;
};

}  // namespace driftd
