#include "connectors/duckdb/arrow.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "connectors/duckdb/function.h"
#include "core/error.h"
#include "core/values/temporal.h"

namespace driftd::duckdb {
namespace {

bool bit(const void* bitmap, std::int64_t index) {
  return (static_cast<const std::uint8_t*>(bitmap)[index / 8] & (1U << static_cast<unsigned>(index % 8))) != 0;
}

template <typename Stored>
const char* address_of(const Buffers& array, std::int64_t index) {
  return static_cast<const char*>(array.data) + (static_cast<std::size_t>(index) * sizeof(Stored));
}

template <typename Stored>
Stored load(const Buffers& array, std::int64_t index) {
  Stored stored{};
  std::memcpy(&stored, address_of<Stored>(array, index), sizeof stored);
  return stored;
}

template <typename Stored, typename As = std::int64_t>
void read_number(const Buffers& array, std::int64_t index, int /*unused*/, Value& value) {
  value.emplace<As>(static_cast<As>(load<Stored>(array, index)));
}

template <typename Stored>
void read_scaled(const Buffers& array, std::int64_t index, int scale, Value& value) {
  value.emplace<Scaled>(load<Stored>(array, index), scale);
}

template <typename As, typename Offset>
void read_string(const Buffers& array, std::int64_t index, int /*unused*/, Value& value) {
  const auto begin = load<Offset>(array, index);
  const auto size = static_cast<std::size_t>(load<Offset>(array, index + 1) - begin);
  value.emplace<As>(std::string_view(static_cast<const char*>(array.characters) + begin, size));
}

template <typename As>
void read_handle(const Buffers& array, std::int64_t index, int /*unused*/, Value& value) {
  value.emplace<As>(Handle::bytes_at(address_of<Handle>(array, index)));
}

void read_uuid(const Buffers& array, std::int64_t index, int /*unused*/, Value& value) {
  value.emplace<Bytes>(std::string_view(address_of<Int128>(array, index), sizeof(Int128)));
}

void read_boolean(const Buffers& array, std::int64_t index, int /*unused*/, Value& value) {
  value.emplace<std::int64_t>(bit(array.data, index) ? 1 : 0);
}

// The extremes of a count are DuckDB's infinite dates. Without kUnitsPerSecond it counts days.
template <typename Stored, std::int64_t kUnitsPerSecond = 0>
void read_moment(const Buffers& array, std::int64_t index, int /*unused*/, Value& value) {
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

void read_null(const Buffers& /*unused*/, std::int64_t /*unused*/, int /*unused*/, Value& value) {
  value.emplace<Null>();
}

// Each value is written in place, because copying it costs more than reading it.
template <auto kReadOne>
void each(const Buffers& buffers, std::int64_t index, int scale, std::span<Value> values, std::size_t stride) {
  const Buffers array = buffers;  // No write to a value can change a copy.
  for (std::size_t at = 0; at < values.size(); at += stride, ++index) {
    if (array.validity == nullptr || bit(array.validity, index)) {
      kReadOne(array, index, scale, values[at]);
    } else {
      values[at].emplace<Null>();
    }
  }
}

}  // namespace

ArrowColumn::ArrowColumn(const std::string& format) {
  static const std::map<std::string_view, decltype(read_)> formats{
      {"n", each<read_null>},
      {"b", each<read_boolean>},
      {"c", each<read_number<std::int8_t>>},
      {"C", each<read_number<std::uint8_t>>},
      {"s", each<read_number<std::int16_t>>},
      {"S", each<read_number<std::uint16_t>>},
      {"i", each<read_number<std::int32_t>>},
      {"I", each<read_number<std::uint32_t>>},
      {"l", each<read_number<std::int64_t>>},
      {"L", each<read_scaled<std::uint64_t>>},
      {"f", each<read_number<float, double>>},
      {"g", each<read_number<double, double>>},
      {"u", each<read_string<Text, std::int32_t>>},
      {"U", each<read_string<Text, std::int64_t>>},
      {"z", each<read_string<Bytes, std::int32_t>>},
      {"Z", each<read_string<Bytes, std::int64_t>>},
      {"duckdb.text", each<read_handle<Text>>},
      {"duckdb.blob", each<read_handle<Bytes>>},
      {"w", each<read_uuid>},
      {"d16", each<read_scaled<std::int16_t>>},
      {"d32", each<read_scaled<std::int32_t>>},
      {"d64", each<read_scaled<std::int64_t>>},
      {"d128", each<read_scaled<Int128>>},
      {"tdD", each<read_moment<std::int32_t>>},
      {"tss", each<read_moment<std::int64_t, 1>>},
      {"tsm", each<read_moment<std::int64_t, 1'000>>},
      {"tsu", each<read_moment<std::int64_t, 1'000'000>>},
      {"tsn", each<read_moment<std::int64_t, 1'000'000'000>>},
  };
  std::string name = format.substr(0, format.find(':'));
  // A decimal is d:PRECISION,SCALE,BITS, where 128 bits may go unsaid.
  const bool decimal = name == "d";
  if (decimal) name += format.find(',') != format.rfind(',') ? format.substr(format.rfind(',') + 1) : "128";
  const auto found = formats.find(name);
  if (found == formats.end() || (name == "w" && format != "w:16")) {
    throw Error(ErrorKind::query, "DuckDB delivered a column in the unexpected Arrow format " + format);
  }
  read_ = found->second;
  if (decimal) scale_ = std::stoi(format.substr(format.find(',') + 1));
}

void deliver_rows(std::span<const ArrowColumn> columns, std::int64_t rows, const Query& query, const ValueSink& sink) {
  constexpr std::int64_t kRowsInCache = 64;
  const std::int64_t at_once = query.in_batches ? kRowsInCache : 1;
  std::vector<Value> values;
  for (std::int64_t first = 0; first < rows; first += at_once) {
    values.resize(static_cast<std::size_t>(std::min(at_once, rows - first)) * columns.size());
    const auto read = [&](std::size_t begin, std::size_t end) {
      for (auto column = begin; column < end; ++column)
        columns[column].read(first, std::span(values).subspan(column), columns.size());
    };
    read(0, query.deciding_columns);
    if (query.wanted && !query.wanted(values)) continue;
    read(query.deciding_columns, columns.size());
    sink(values);
  }
}

}  // namespace driftd::duckdb
