#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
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

  class Writer;
  template <typename Record>
  class Scatter;

  // Safe to call from several threads. A Writer is quicker for small records.
  void append(std::size_t partition, std::string_view record);
  [[nodiscard]] std::size_t partitions() const { return partitions_.size(); }
  [[nodiscard]] static std::size_t partition_of(std::uint64_t hash, std::size_t partitions) {
    return ((hash >> 32U) * partitions) >> 32U;
  }
  // Spares the partitions their growing, when about so many bytes are to come.
  void expect(std::size_t bytes);
  // All records of a partition, in any order. Call once every writer has finished, from one thread a partition.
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

// Each thread needs its own. It hands records over in bulk, so that threads seldom wait for each other.
class Spill::Writer {
 public:
  explicit Writer(Spill& spill) : spill_(spill) {}

  // Records with one `hash` share a partition.
  void append(std::uint64_t hash, std::string_view record) {
    places_.push_back({partition_of(hash, spill_.partitions()), record.size()});
    bytes_ += record;
    if (bytes_.size() >= kBulk) finish();
  }
  // Call after the last record.
  void finish();

 private:
  static constexpr std::size_t kBulk = 32'768;

  struct Place {
    std::size_t partition = 0;
    std::size_t size = 0;
  };

  Spill& spill_;
  std::vector<Place> places_;
  std::string bytes_;
};

// A Writer for records of one size.
template <typename Record>
class Spill::Scatter {
 public:
  explicit Scatter(Spill& spill)
      : spill_(spill),
        bulk_(std::max<std::size_t>(kHeldBytes / spill.partitions(), 256) / sizeof(Record)),
        counts_(spill.partitions()),
        held_(spill.partitions() * bulk_) {}

  void append(std::uint64_t hash, const Record& record) {
    const std::size_t partition = partition_of(hash, counts_.size());
    held_[(partition * bulk_) + counts_[partition]] = record;
    if (++counts_[partition] == bulk_) hand_over(partition);
  }
  void finish() {
    for (std::size_t partition = 0; partition < counts_.size(); ++partition) hand_over(partition);
  }

 private:
  static_assert(std::is_trivially_copyable_v<Record>);
  static constexpr std::size_t kHeldBytes = 128 << 10;

  void hand_over(std::size_t partition) {
    const void* first = &held_[partition * bulk_];
    spill_.append(partition, {static_cast<const char*>(first), std::exchange(counts_[partition], 0) * sizeof(Record)});
  }

  Spill& spill_;
  std::size_t bulk_;
  std::vector<std::uint32_t> counts_;
  std::vector<Record> held_;
};

// The records of a Spill::Scatter.
template <typename Record>
[[nodiscard]] std::vector<Record> records_in(const std::string& partition) {
  std::vector<Record> records(partition.size() / sizeof(Record));
  if (!records.empty()) std::memcpy(records.data(), partition.data(), partition.size());
  return records;
}

}  // namespace driftd
