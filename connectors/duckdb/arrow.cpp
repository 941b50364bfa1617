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
Value read_number(const ArrowArray& array, std::int64_t index, int /*unused*/) {
  return static_cast<As>(load<Stored>(array, index));
}

template <typename Stored>
Value read_scaled(const ArrowArray& array, std::int64_t index, int scale) {
  return Scaled{load<Stored>(array, index), scale};
}

template <typename As, typename Offset>
Value read_string(const ArrowArray& array, std::int64_t index, int /*unused*/) {
  const auto begin = load<Offset>(array, index);
  return As{{static_cast<const char*>(array.buffers[2]) + begin,
             static_cast<std::size_t>(load<Offset>(array, index + 1) - begin)}};
}

Value read_boolean(const ArrowArray& array, std::int64_t index, int /*unused*/) {
  return std::int64_t{ArrowColumn::bit(array.buffers[1], index) ? 1 : 0};
}

// The extremes of a count are DuckDB's infinite dates. Without `units_per_second` it counts days.
template <typename Stored>
Value read_moment(const ArrowArray& array, std::int64_t index, int units_per_second) {
  constexpr Stored kInfinite = std::numeric_limits<Stored>::max();
  const auto count = load<Stored>(array, index);
  if (count == kInfinite || count == -kInfinite) return Moment{count > 0 ? Moment::kInfinity : -Moment::kInfinity, 0};
  return units_per_second == 0 ? Moment{count * kSecondsPerDay, 0} : moment_from(count, units_per_second);
}

}  // namespace

ArrowColumn::ArrowColumn(const ArrowSchema& schema) {
  static const std::map<std::string_view, std::pair<decltype(read_), int>> formats{
      {"n", {nullptr, 0}},
      {"b", {read_boolean, 0}},
      {"c", {read_number<std::int8_t>, 0}},
      {"C", {read_number<std::uint8_t>, 0}},
      {"s", {read_number<std::int16_t>, 0}},
      {"S", {read_number<std::uint16_t>, 0}},
      {"i", {read_number<std::int32_t>, 0}},
      {"I", {read_number<std::uint32_t>, 0}},
      {"l", {read_number<std::int64_t>, 0}},
      {"L", {read_scaled<std::uint64_t>, 0}},
      {"f", {read_number<float, double>, 0}},
      {"g", {read_number<double, double>, 0}},
      {"u", {read_string<Text, std::int32_t>, 0}},
      {"U", {read_string<Text, std::int64_t>, 0}},
      {"z", {read_string<Bytes, std::int32_t>, 0}},
      {"Z", {read_string<Bytes, std::int64_t>, 0}},
      {"d", {read_scaled<Int128>, 0}},
      {"tdD", {read_moment<std::int32_t>, 0}},
      {"tss", {read_moment<std::int64_t>, 1}},
      {"tsm", {read_moment<std::int64_t>, 1'000}},
      {"tsu", {read_moment<std::int64_t>, 1'000'000}},
      {"tsn", {read_moment<std::int64_t>, 1'000'000'000}},
  };
  const std::string format = schema.format;
  const auto found = formats.find(std::string_view(format).substr(0, format.find(':')));
  // A decimal is d:PRECISION,SCALE or d:PRECISION,SCALE,BITS.
  const bool decimal = format.starts_with("d:");
  const bool other_width = decimal && format.find(',') != format.rfind(',') && !format.ends_with(",128");
  if (found == formats.end() || other_width || schema.dictionary != nullptr) {
    throw Error(ErrorKind::query, "DuckDB delivered a column in the unexpected Arrow format " + format);
  }
  std::tie(read_, parameter_) = found->second;
  if (decimal) parameter_ = std::stoi(format.substr(format.find(',') + 1));
}

}  // namespace driftd::duckdb
