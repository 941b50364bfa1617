#include "connectors/files/compression.h"

#include <fmt/format.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <fstream>
#include <functional>

namespace driftd::files {
namespace {

constexpr std::size_t kChunk = 1U << 18U;
// DuckDB hands over a remote file only whole.
constexpr std::uint64_t kMostRemoteBytes = 256U << 20U;

// The last character that is no white space, of a text that came before and of this one.
char last_mark(char before, std::string_view text) {
  const auto at = text.find_last_not_of(" \t\r\n");
  return at == std::string_view::npos ? before : text[at];
}

// Decompresses, and keeps only the last mark.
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
  [[nodiscard]] char last() const { return last_; }

 private:
  // Each returns how many bytes it took.
  std::size_t add_gzip(std::string_view bytes) {
    if (at_end_) inflateReset(&gzip_);
    gzip_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    gzip_.avail_in = static_cast<uInt>(bytes.size());
    gzip_.next_out = reinterpret_cast<Bytef*>(output_.data());
    gzip_.avail_out = kChunk;
    const int status = inflate(&gzip_, Z_NO_FLUSH);
    last_ = last_mark(last_, {output_.data(), kChunk - gzip_.avail_out});
    at_end_ = status == Z_STREAM_END;
    damaged_ = !at_end_ && status != Z_OK;
    return bytes.size() - gzip_.avail_in;
  }

  std::size_t add_zstd(std::string_view bytes) {
    ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
    ZSTD_outBuffer output{output_.data(), kChunk, 0};
    const std::size_t status = ZSTD_decompressStream(zstd_, &output, &input);
    last_ = last_mark(last_, {output_.data(), output.pos});
    at_end_ = status == 0;
    damaged_ = ZSTD_isError(status) != 0;
    return input.pos;
  }

  z_stream gzip_{};
  ZSTD_DCtx* zstd_;
  std::string output_ = std::string(kChunk, 0);
  char last_ = ' ';
  bool at_end_ = false;
  bool damaged_ = false;
};

// Of a local file that is not compressed, only the end.
void read_bytes(const Access& access, const File& file, const std::function<void(std::string_view)>& sink) {
  if (!file.path.starts_with('/')) {
    access.endpoint.run({.sql = fmt::format("SELECT content FROM read_blob({})", list_literal(access.storage, {file}))},
                        access.stop, [&](std::span<const Value> row) { sink(std::get<Bytes>(row[0]).data); });
    return;
  }
  std::ifstream input(file.path, std::ios::binary);
  if (!input) access.fail(ErrorKind::permission, "cannot open " + file.path);
  if (!is_compressed(file) && file.bytes > kChunk) input.seekg(static_cast<std::streamoff>(file.bytes - kChunk));
  for (std::string chunk(kChunk, 0); input.read(chunk.data(), kChunk).gcount() > 0; throw_if_stopped(access.stop))
    sink({chunk.data(), static_cast<std::size_t>(input.gcount())});
}

}  // namespace

void require_whole(const Access& access, const File& file, bool json) {
  if (!file.path.starts_with('/') && file.bytes > kMostRemoteBytes) return;
  const bool may_be_array = json && !file.name.ends_with(".jsonl") && !file.name.ends_with(".ndjson");
  char last = ' ';
  if (is_compressed(file)) {
    Decoder decoder(file.name.ends_with(".gz"));
    read_bytes(access, file, [&](std::string_view bytes) { decoder.add(bytes); });
    if (!decoder.whole())
      access.fail(ErrorKind::query, file.path + " is cut off, damaged, or not compressed as its name says");
    last = decoder.last();
  } else if (may_be_array) {
    read_bytes(access, file, [&](std::string_view bytes) { last = last_mark(last, bytes); });
  }
  if (may_be_array && (last == ',' || last == '['))
    access.fail(ErrorKind::query, file.path + " is cut off: its JSON array is not closed");
}

}  // namespace driftd::files
