#include "connectors/files/compression.h"

#include <fmt/format.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <fstream>

namespace driftd::files {
namespace {

constexpr std::size_t kChunk = 1U << 18U;
// DuckDB hands over a remote file only whole.
constexpr std::uint64_t kMostRemoteBytes = 256U << 20U;

// Decompresses, and keeps nothing.
class Decoder {
 public:
  explicit Decoder(bool gzip) : zstd_(gzip ? nullptr : ZSTD_createDCtx()) {
    if (gzip) inflateInit2(&gzip_, MAX_WBITS + 16);
  }
  ~Decoder() {
    inflateEnd(&gzip_);
    ZSTD_freeDCtx(zstd_);
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  void add(std::string_view bytes) {
    while (!bytes.empty() && !damaged_) bytes.remove_prefix(zstd_ != nullptr ? add_zstd(bytes) : add_gzip(bytes));
  }
  [[nodiscard]] bool whole() const { return at_end_ && !damaged_; }

 private:
  // Each returns how many bytes it took.
  std::size_t add_gzip(std::string_view bytes) {
    if (at_end_) inflateReset(&gzip_);
    gzip_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    gzip_.avail_in = static_cast<uInt>(bytes.size());
    gzip_.next_out = output_.data();
    gzip_.avail_out = kChunk;
    const int status = inflate(&gzip_, Z_NO_FLUSH);
    at_end_ = status == Z_STREAM_END;
    damaged_ = !at_end_ && status != Z_OK;
    return bytes.size() - gzip_.avail_in;
  }

  std::size_t add_zstd(std::string_view bytes) {
    ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
    ZSTD_outBuffer output{output_.data(), kChunk, 0};
    const std::size_t status = ZSTD_decompressStream(zstd_, &output, &input);
    at_end_ = status == 0;
    damaged_ = ZSTD_isError(status) != 0;
    return input.pos;
  }

  z_stream gzip_{};
  ZSTD_DCtx* zstd_;
  std::vector<unsigned char> output_ = std::vector<unsigned char>(kChunk);
  bool at_end_ = false;
  bool damaged_ = false;
};

}  // namespace

void require_whole(const Access& access, const File& file) {
  const bool local = access.storage.scheme() == Storage::Scheme::local;
  if (!is_compressed(file) || (!local && file.bytes > kMostRemoteBytes)) return;
  Decoder decoder(file.name.ends_with(".gz"));
  if (local) {
    std::ifstream input(file.path, std::ios::binary);
    if (!input) access.fail(ErrorKind::permission, "cannot open " + file.path);
    for (std::string chunk(kChunk, 0); input.read(chunk.data(), kChunk).gcount() > 0; throw_if_stopped(access.stop))
      decoder.add({chunk.data(), static_cast<std::size_t>(input.gcount())});
  } else {
    access.endpoint.run({.sql = fmt::format("SELECT content FROM read_blob({})", list_literal(access.storage, {file}))},
                        access.stop, [&](std::span<const Value> row) { decoder.add(std::get<Bytes>(row[0]).data); });
  }
  if (!decoder.whole())
    access.fail(ErrorKind::query, file.path + " is cut off, damaged, or not compressed as its name says");
}

}  // namespace driftd::files
