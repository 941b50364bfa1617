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

  // The value borrows from the array. It is written in place, because copying it costs more than reading it.
  void read(const ArrowArray& array, std::int64_t row, Value& value) const {
    const std::int64_t index = array.offset + row;
    if (array.null_count != 0 &&
        (array.n_buffers == 0 || (array.buffers[0] != nullptr && !bit(array.buffers[0], index)))) {
      value.emplace<Null>();
    } else {
      read_(array, index, scale_, value);
    }
  }

  [[nodiscard]] static bool bit(const void* bitmap, std::int64_t index) {
    return (static_cast<const std::uint8_t*>(bitmap)[index / 8] & (1U << static_cast<unsigned>(index % 8))) != 0;
  }

 private:
  void (*read_)(const ArrowArray& array, std::int64_t index, int scale, Value& value) = nullptr;
  int scale_ = 0;  // Of a decimal.
};

}  // namespace driftd::duckdb
