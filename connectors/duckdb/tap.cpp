#include "connectors/duckdb/tap.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>
#include <cstring>
#include <map>
#include <random>

#include "connectors/duckdb/function.h"
#include "core/error.h"

namespace driftd::duckdb {
namespace {

constexpr const char* kFunction = "driftd_tap";

// DuckDB holds a UUID as a 128-bit integer with its top bit flipped.
const void* uuid_bytes(const void* integers, std::size_t rows, std::string& bytes) {
  std::array<std::uint64_t, 2> halves{};
  bytes.resize(rows * sizeof halves);
  for (std::size_t at = 0; at < bytes.size(); at += sizeof halves) {
    std::memcpy(halves.data(), static_cast<const char*>(integers) + at, sizeof halves);
    halves = {boost::endian::native_to_big(halves[1] ^ (std::uint64_t{1} << 63U)),
              boost::endian::native_to_big(halves[0])};
    std::memcpy(&bytes[at], halves.data(), sizeof halves);
  }
  return bytes.data();
}

// The numbers are random, so that no user's query names one by chance.
struct OpenTaps {
  std::mutex mutex;
  std::map<std::int64_t, Tap*> by_number;
  std::mt19937_64 random{std::random_device()()};
};

OpenTaps& open_taps() {
  static OpenTaps taps;
  return taps;
}

// The tap that the first argument names, if any.
Tap* tap_of(void* chunk) {
  if (duckdb_data_chunk_get_column_count(chunk) == 0) return nullptr;
  void* numbers = duckdb_data_chunk_get_vector(chunk, 0);
  if (layout_of(numbers).type != kBigint) return nullptr;
  OpenTaps& taps = open_taps();
  const std::scoped_lock lock(taps.mutex);
  const auto found = taps.by_number.find(*static_cast<const std::int64_t*>(duckdb_vector_get_data(numbers)));
  return found != taps.by_number.end() ? found->second : nullptr;
}

}  // namespace

void Tap::install(void* connection) { install_function(connection, kFunction, kBoolean, Purity::has_effects, call); }

Tap::Tap(const Query& query, const ValueSink& sink) : query_(query), sink_(sink) {
  OpenTaps& taps = open_taps();
  const std::scoped_lock lock(taps.mutex);
  id_ = static_cast<std::int64_t>(taps.random() >> 1U);
  taps.by_number[id_] = this;
}

Tap::~Tap() {
  OpenTaps& taps = open_taps();
  const std::scoped_lock lock(taps.mutex);
  taps.by_number.erase(id_);
}

std::string Tap::statement() const {
  std::string arguments = fmt::format("{}::BIGINT", id_);
  for (std::size_t column = 1; column <= query_.kinds.size(); ++column) arguments += fmt::format(", #{}", column);
  return fmt::format("SELECT count(*), bool_and(system.main.{}({})) FROM ({})", kFunction, arguments, query_.sql);
}

void Tap::rethrow() const {
  if (failure_) std::rethrow_exception(failure_);
}

void Tap::require_rows(const Value& count) const {
  if (std::get<std::int64_t>(count) != rows_) throw Error(ErrorKind::internal, "DuckDB did not deliver each row once");
}

void Tap::call(void* call, void* chunk, void* result) noexcept {
  const std::size_t rows = duckdb_data_chunk_get_size(chunk);
  if (rows == 0) return;
  std::fill_n(static_cast<bool*>(duckdb_vector_get_data(result)), rows, true);
  if (Tap* tap = tap_of(chunk); tap == nullptr || !tap->take(chunk))
    duckdb_scalar_function_set_error(call, "the rows were not taken");
}

bool Tap::take(void* chunk) noexcept {
  const std::scoped_lock lock(mutex_);
  try {
    if (!failure_) deliver(chunk);
  } catch (...) {
    failure_ = std::current_exception();
  }
  return !failure_;
}

void Tap::deliver(void* chunk) {
  if (duckdb_data_chunk_get_column_count(chunk) != query_.kinds.size() + 1)
    throw Error(ErrorKind::query, fmt::format("{} is not for users' SQL", kFunction));
  const std::size_t rows = duckdb_data_chunk_get_size(chunk);
  for (std::size_t column = 0; column < query_.kinds.size(); ++column) {
    void* vector = duckdb_data_chunk_get_vector(chunk, column + 1);
    if (column == columns_.size()) {
      const Layout layout = layout_of(vector);
      columns_.emplace_back(layout.format);
      if (layout.type == kUuid) uuids_.try_emplace(column);
    }
    const void* data = duckdb_vector_get_data(vector);
    columns_[column].point_at({.validity = duckdb_vector_get_validity(vector),
                               .data = uuids_.contains(column) ? uuid_bytes(data, rows, uuids_[column]) : data});
  }
  rows_ += static_cast<std::int64_t>(rows);
  deliver_rows(columns_, static_cast<std::int64_t>(rows), query_, sink_);
}

}  // namespace driftd::duckdb
