#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <vector>

#include "core/context.h"
#include "core/scan/row_join.h"

namespace driftd {

// Wilson's score interval for `sampled` keys, of which at least `drifted` and at most `drifted + undecided` differ.
[[nodiscard]] Estimate estimate_of(std::uint64_t sampled, std::uint64_t drifted, std::uint64_t undecided,
                                   int confidence);

// Compares a simple random sample of the keys that either side has, leaving out the fresh ones.
class Sample {
 public:
  // See RowJoin for `salt`.
  Sample(Context& context, std::uint64_t size, std::uint64_t salt);

  // Draws `size` keys, or all there are.
  Steps draw();

  [[nodiscard]] std::uint64_t size() const { return drawn_.size(); }
  [[nodiscard]] std::uint64_t source_rows() const;
  [[nodiscard]] std::uint64_t fresh_rows() const { return fresh_rows_; }
  [[nodiscard]] std::vector<Key> differing_keys() const;

 private:
  struct Drawn {
    std::uint64_t lot = 0;  // The lowest stay when too many were read.
    bool in_source = false;
    std::optional<Key> differing_key;
  };

  Steps draw_integers(std::int64_t least, std::int64_t greatest, double share_taken);
  Steps draw_by_hash(std::optional<std::uint64_t> rows);
  Steps read(const Scope& scope, std::uint64_t expected_rows);
  void keep_lowest_lots();

  Context& context_;
  std::uint64_t wanted_;
  std::uint64_t salt_;
  std::mt19937_64 random_;
  Hashing hashing_;
  std::vector<Drawn> drawn_;
  std::uint64_t fresh_rows_ = 0;
};

}  // namespace driftd
