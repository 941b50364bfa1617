#include "core/scan/spill.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <system_error>
#include <utility>

#include "core/error.h"

namespace driftd {
namespace {

[[noreturn]] void fail(int code) {
  throw Error(ErrorKind::internal, "cannot use a temporary file in " + std::filesystem::temp_directory_path().string() +
                                       " (set TMPDIR to choose the folder): " + std::generic_category().message(code));
}

int open_nameless_file() {
  std::string path = std::filesystem::temp_directory_path() / "driftd-XXXXXX";
  const int file = mkostemp(path.data(), O_CLOEXEC);
  if (file < 0) fail(errno);
  unlink(path.c_str());
  return file;
}

}  // namespace

Spill::Spill(std::size_t partitions, std::size_t memory) : partitions_(partitions), memory_(memory) {}

Spill::~Spill() {
  if (file_ >= 0) close(file_);
}

void Spill::expect(std::size_t bytes) {
  for (Partition& partition : partitions_) partition.pending.reserve(std::min(bytes, memory_) / partitions() * 9 / 8);
}

void Spill::append(std::size_t partition, std::string_view record) {
  const std::scoped_lock lock(mutex_);
  partitions_[partition].pending += record;
  pending_bytes_ += record.size();
  if (pending_bytes_ > memory_) flush();
}

void Spill::Writer::finish() {
  const std::scoped_lock lock(spill_.mutex_);
  std::string_view rest = bytes_;
  for (const auto& [partition, size] : places_) {
    spill_.partitions_[partition].pending += rest.substr(0, size);
    rest.remove_prefix(size);
  }
  spill_.pending_bytes_ += bytes_.size();
  places_.clear();
  bytes_.clear();
  if (spill_.pending_bytes_ > spill_.memory_) spill_.flush();
}

void Spill::flush() {
  if (file_ < 0) file_ = open_nameless_file();
  for (Partition& partition : partitions_) {
    if (partition.pending.empty()) continue;
    std::string block = std::exchange(partition.pending, {});
    const auto link = std::bit_cast<std::array<char, sizeof(Block)>>(partition.last);
    block.append(link.data(), link.size());
    const auto written = write(file_, block.data(), block.size());
    if (written != std::ssize(block)) fail(written < 0 ? errno : ENOSPC);
    partition.last = {file_size_, block.size()};
    file_size_ += block.size();
  }
  pending_bytes_ = 0;
}

std::string Spill::take(std::size_t partition) {
  std::string records = std::exchange(partitions_[partition].pending, {});
  for (Block block = std::exchange(partitions_[partition].last, {}); block.size > 0;) {
    const std::size_t start = records.size();
    records.resize(start + block.size);
    const auto got = pread(file_, &records[start], block.size, static_cast<off_t>(block.offset));
    if (std::cmp_not_equal(got, block.size)) fail(got < 0 ? errno : EIO);
    std::memcpy(&block, &records[records.size() - sizeof block], sizeof block);
    records.resize(records.size() - sizeof block);
  }
  return records;
}

}  // namespace driftd
