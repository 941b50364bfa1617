#include "connectors/sql/sql_reader.h"

#include "connectors/sql/queries.h"
#include "core/plan/pairing.h"
#include "core/scan/scoped_read.h"
#include "core/values/text.h"

namespace driftd {
namespace {

// An integer of any size, modulo 2^64.
std::uint64_t wrapped(const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return static_cast<std::uint64_t>(*integer);
  const auto* text = std::get_if<Text>(&value);
  std::string_view rest = text != nullptr ? text->data : "";
  const bool negative = consume_minus(rest);
  const auto digits = consume_digits(rest);
  if (digits.empty() || !rest.empty())
    throw Error(ErrorKind::query, "a checksum came back as something other than an integer");
  std::uint64_t number = 0;
  for (const char digit : digits) number = (number * 10) + static_cast<std::uint64_t>(digit - '0');
  return negative ? -number : number;
}

}  // namespace

bool SqlReader::computes(HashScheme scheme, const std::stop_token& stop) {
  return endpoint_->remembered(table_->server, scheme, [&] {
    try {
      return SqlReader(endpoint_, endpoint_->engine().probe_rows(*table_)).hashes_like_core(scheme, stop);
    } catch (const Error& error) {
      // The server lacks a function, or may not use it.
      if (error.kind() == ErrorKind::query || error.kind() == ErrorKind::schema ||
          error.kind() == ErrorKind::permission)
        return false;
      throw;
    }
  });
}

bool SqlReader::hashes_like_core(HashScheme scheme, const std::stop_token& stop) {
  SidePlan plan{.key_size = 1};
  for (const Column& column : info().columns) {
    Rule rule = rule_for(column, column, Rule{}.float_digits, plan.columns.empty());
    choose_hashing(rule, {&column, &column}, {true, false});
    plan.columns.push_back({column, rule});
  }
  const Hashing hashing{scheme, 0x0123'4567'89ab'cdef};
  const Scope everything;
  const Read read{plan, hashing, everything, std::nullopt, stop};
  const Buckets buckets{Buckets::By::hash, 32};
  const Sums here = read_checksums(*this, read, buckets);
  return !here.empty() && checksums(read, buckets) == here;
}

Sums SqlReader::checksums(const Read& read, const Buckets& buckets) {
  Sums sums;
  endpoint_->run(checksum_query(*table_, read, buckets), read.stop, [&](std::span<const Value> values) {
    sums[static_cast<std::int64_t>(wrapped(values[0]))] += {wrapped(values[1]), wrapped(values[2])};
  });
  return sums;
}

void SqlReader::rows(const Read& read, Projection projection, const RowSink& sink) {
  Query query = rows_query(*table_, read, projection);
  if (read.wanted) {
    query.deciding_columns = 2 + read.plan.key_size;
    query.wanted = [&](std::span<const Value> values) {
      return read.wanted({values.subspan(2), values[0], values[1]});
    };
  }
  endpoint_->run(query, read.stop,
                 [&](std::span<const Value> values) { sink({values.subspan(2), values[0], values[1]}); });
}

void SqlReader::repeated_keys(const SidePlan& plan, const std::stop_token& stop, const RowSink& sink) {
  endpoint_->run(repeated_keys_query(*table_, plan), stop, [&](std::span<const Value> values) { sink({values}); });
}

std::optional<std::pair<std::int64_t, std::int64_t>> SqlReader::key_bounds(const SidePlan& plan,
                                                                           const std::stop_token& stop) {
  std::optional<std::pair<std::int64_t, std::int64_t>> bounds;
  endpoint_->run(bounds_query(*table_, plan.columns.front().column), stop, [&](std::span<const Value> values) {
    const auto* least = std::get_if<std::int64_t>(&values.front());
    const auto* greatest = std::get_if<std::int64_t>(&values.back());
    if (least != nullptr && greatest != nullptr) bounds = {*least, *greatest};
  });
  return bounds;
}

std::string SqlReader::write_mark(const std::stop_token& stop) {
  return table_->write_mark_query.empty() ? "" : endpoint_->fetch(table_->write_mark_query, stop).at(0).at(0);
}

std::string SqlReader::generation(const std::stop_token& stop) { return table_->generation(*endpoint_, stop); }

}  // namespace driftd
