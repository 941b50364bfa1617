#pragma once

#include <arrow-adbc/adbc.h>

#include <cstdint>
#include <string_view>

#include "core/values/value.h"

namespace driftd::duckdb {

// Owns one of Arrow's C structures.
template <typename Structure>
struct Owned : Structure {
  Owned() : Structure{} {}
  ~Owned() {
    if (this->release != nullptr) this->release(this);
  }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
};

// Reads the values of one column of Arrow batches.
class ArrowColumn {
 public:
  // Throws Error for a type that it cannot read.
  explicit ArrowColumn(const ArrowSchema& schema);

  // The value borrows from the array.
  [[nodiscard]] Value at(const ArrowArray& array, std::int64_t row) const {
    const std::int64_t index = array.offset + row;
    if (array.null_count != 0 &&
        (array.n_buffers == 0 || (array.buffers[0] != nullptr && !bit(array.buffers[0], index))))
      return {};
    return read_(array, index, parameter_);
  }

  [[nodiscard]] static bool bit(const void* bitmap, std::int64_t index) {
    return (static_cast<const std::uint8_t*>(bitmap)[index / 8] & (1U << static_cast<unsigned>(index % 8))) != 0;
  }

 private:
  Value (*read_)(const ArrowArray& array, std::int64_t index, int parameter) = nullptr;
  int parameter_ = 0;  // A decimal's scale, or a timestamp's units in a second.
};

}  // namespace driftd::duckdb
