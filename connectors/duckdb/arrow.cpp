#include "connectors/duckdb/arrow.h"

#include <cstring>
#include <limits>
#include <map>
#include <string>

#include "core/error.h"
#include "core/values/temporal.h"

namespace driftd::duckdb {
namespace {

template <typename Stored>
Stored load(const ArrowArray& array, std::int64_t index) {
  Stored stored{};
  std::memcpy(&stored, static_cast<const char*>(array.buffers[1]) + (static_cast<std::size_t>(index) * sizeof stored),
              sizeof stored);
  return stored;
}

template <typename Stored, typename As = std::int64_t>
void read_number(const ArrowArray& array, std::int64_t index, int /*unused*/, Value& value) {
  value.emplace<As>(static_cast<As>(load<Stored>(array, index)));
}

template <typename Stored>
void read_scaled(const ArrowArray& array, std::int64_t index, int scale, Value& value) {
  value.emplace<Scaled>(load<Stored>(array, index), scale);
}

template <typename As, typename Offset>
void read_string(const ArrowArray& array, std::int64_t index, int /*unused*/, Value& value) {
  const auto begin = load<Offset>(array, index);
  const auto size = static_cast<std::size_t>(load<Offset>(array, index + 1) - begin);
  value.emplace<As>(std::string_view(static_cast<const char*>(array.buffers[2]) + begin, size));
}

void read_boolean(const ArrowArray& array, std::int64_t index, int /*unused*/, Value& value) {
  value.emplace<std::int64_t>(ArrowColumn::bit(array.buffers[1], index) ? 1 : 0);
}

// The extremes of a count are DuckDB's infinite dates. Without kUnitsPerSecond it counts days.
template <typename Stored, std::int64_t kUnitsPerSecond = 0>
void read_moment(const ArrowArray& array, std::int64_t index, int /*unused*/, Value& value) {
  constexpr Stored kInfinite = std::numeric_limits<Stored>::max();
  const auto count = load<Stored>(array, index);
  Moment& moment = value.emplace<Moment>();
  if (count == kInfinite || count == -kInfinite) {
    moment.seconds = count > 0 ? Moment::kInfinity : -Moment::kInfinity;
  } else if constexpr (kUnitsPerSecond == 0) {
    moment.seconds = count * kSecondsPerDay;
  } else {
    moment = moment_from(count, kUnitsPerSecond);
  }
}

}  // namespace

ArrowColumn::ArrowColumn(const ArrowSchema& schema) {
  static const std::map<std::string_view, decltype(read_)> formats{
      {"n", nullptr},
      {"b", read_boolean},
      {"c", read_number<std::int8_t>},
      {"C", read_number<std::uint8_t>},
      {"s", read_number<std::int16_t>},
      {"S", read_number<std::uint16_t>},
      {"i", read_number<std::int32_t>},
      {"I", read_number<std::uint32_t>},
      {"l", read_number<std::int64_t>},
      {"L", read_scaled<std::uint64_t>},
      {"f", read_number<float, double>},
      {"g", read_number<double, double>},
      {"u", read_string<Text, std::int32_t>},
      {"U", read_string<Text, std::int64_t>},
      {"z", read_string<Bytes, std::int32_t>},
      {"Z", read_string<Bytes, std::int64_t>},
      {"d", read_scaled<Int128>},
      {"tdD", read_moment<std::int32_t>},
      {"tss", read_moment<std::int64_t, 1>},
      {"tsm", read_moment<std::int64_t, 1'000>},
      {"tsu", read_moment<std::int64_t, 1'000'000>},
      {"tsn", read_moment<std::int64_t, 1'000'000'000>},
  };
  const std::string format = schema.format;
  const auto found = formats.find(std::string_view(format).substr(0, format.find(':')));
  // A decimal is d:PRECISION,SCALE or d:PRECISION,SCALE,BITS.
  const bool decimal = format.starts_with("d:");
  const bool other_width = decimal && format.find(',') != format.rfind(',') && !format.ends_with(",128");
  if (found == formats.end() || other_width || schema.dictionary != nullptr) {
    throw Error(ErrorKind::query, "DuckDB delivered a column in the unexpected Arrow format " + format);
  }
  read_ = found->second;
  if (decimal) scale_ = std::stoi(format.substr(format.find(',') + 1));
}

}  // namespace driftd::duckdb
