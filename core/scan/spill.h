#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace driftd {

// Partitions of bytes, held in bounded memory and beyond that in a temporary file that has no name.
// Calls throw Error when that file fails.
class Spill {
 public:
  static constexpr std::size_t kDefaultMemory = std::size_t{16} << 20U;

  explicit Spill(std::size_t partitions, std::size_t memory = kDefaultMemory);
  ~Spill();
  Spill(const Spill&) = delete;
  Spill& operator=(const Spill&) = delete;

  // Safe to call from several threads.
  void append(std::size_t partition, std::string_view record);
  // All records of a partition, in any order. Call after the last append.
  [[nodiscard]] std::string take(std::size_t partition);

 private:
  // Each block on disk ends with the place of the one before, so memory does not grow with the file.
  struct Block {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  struct Partition {
    std::string pending;
    Block last;
  };

  void flush();

  std::mutex mutex_;
  std::vector<Partition> partitions_;
  std::size_t memory_;
  std::size_t pending_bytes_ = 0;
  int file_ = -1;
  std::uint64_t file_size_ = 0;
};

}  // namespace driftd
