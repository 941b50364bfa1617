#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/context.h"

namespace driftd {

// Cuts two tables that lie in one order of their key into batches, each of which is quick to read on both sides.
class KeyBatches {
 public:
  // Nothing when the tables do not suit.
  [[nodiscard]] static std::optional<KeyBatches> of(const Context& context);

  // Changes when a batch's keys would mean other rows.
  [[nodiscard]] const std::string& order() const { return order_; }
  [[nodiscard]] KeyOrderReader& reader(std::size_t side) const { return *readers_[side]; }
  // The ranges of one batch. None when too many rows share one value of the first key column.
  [[nodiscard]] std::vector<KeyRange> starting_at(const std::optional<std::string>& from) const;

 private:
  explicit KeyBatches(const Context& context) : context_(&context) {}

  [[nodiscard]] std::uint64_t ranges_in_a_batch() const;
  void find_close_keys();
  [[nodiscard]] std::vector<KeyRange> of_close_keys(const std::optional<std::string>& from) const;

  const Context* context_;
  PerSide<KeyOrderReader*> readers_{};
  std::string order_;
  std::uint64_t rows_ = 0;                                           // In a batch.
  std::optional<std::pair<std::int64_t, std::int64_t>> close_keys_;  // The bounds of unique integers with few gaps.
};

}  // namespace driftd
