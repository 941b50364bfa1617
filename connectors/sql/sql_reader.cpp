#include "connectors/sql/sql_reader.h"

#include "connectors/sql/conditions.h"
#include "connectors/sql/guard.h"
#include "connectors/sql/queries.h"
#include "connectors/sql/sql_aggregates.h"
#include "core/values/number.h"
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

void add_bucket(std::span<const Value> values, Sums& sums) {
  sums[static_cast<std::int64_t>(wrapped(values[0]))] += {wrapped(values[1]), wrapped(values[2])};
}

std::vector<Read> parts_of(const Read& read, const SqlTable& table, Endpoint& endpoint) {
  if (table.require_fit) table.require_fit(read.plan, endpoint, read.stop);
  if (!read.slice || !table.divide) return {read};
  std::vector<Read> parts;
  for (const Slice& slice : table.divide(endpoint, *read.slice, read.stop)) parts.emplace_back(read).slice = slice;
  return parts;
}

// For an integer key of an embedded engine. Reading the keys into a bitmap takes a fraction of
// the time of grouping them. Returns false, having delivered nothing, when they are too far apart.
bool find_repeats_by_bitmap(TableReader& reader, const SidePlan& plan, const std::stop_token& stop,
                            const RowSink& sink) {
  constexpr std::uint64_t kMostBits = 1U << 28U;
  const Column& column = plan.columns.front().column;
  if (plan.key_size != 1 || column.kind != Kind::integer || column.array || column.loose) return false;
  const auto bounds = reader.key_bounds(plan, stop);
  if (!bounds) return false;
  const auto least = static_cast<std::uint64_t>(bounds->first);
  const auto span = static_cast<std::uint64_t>(bounds->second) - least;
  if (span >= kMostBits) return false;
  std::vector<bool> seen(span + 2);  // The last is for NULL.
  std::vector<bool> repeated(span + 2);
  const Hashing unused;
  const Scope everything;
  reader.rows({plan, unused, everything, std::nullopt, stop}, Projection::key, [&](const Row& row) {
    const auto* key = std::get_if<std::int64_t>(&row.values.front());
    // A key past the bounds was written since, and at worst counts as repeated.
    const auto bit = key != nullptr ? std::min(static_cast<std::uint64_t>(*key) - least, span) : span + 1;
    if (seen[bit] && !repeated[bit]) sink(row);
    (seen[bit] ? repeated : seen)[bit] = true;
  });
  return true;
}

}  // namespace

SqlReader::SqlReader(std::shared_ptr<Endpoint> endpoint, std::shared_ptr<const SqlTable> table)
    : endpoint_(std::move(endpoint)),
      table_(std::move(table)),
      aggregates_(make_aggregates(*endpoint_, *table_, std::bind_front(&SqlReader::run, this))) {}

SqlReader::~SqlReader() = default;

bool SqlReader::computes(HashScheme scheme, const std::stop_token& stop) {
  return passes(std::to_string(static_cast<int>(scheme)),
                [&](const auto& types) { return !first_fault(endpoint_, table_->dialect, types, scheme, stop); });
}

bool SqlReader::passes(std::string name, const std::function<bool(const std::vector<ProbeType>&)>& probe) {
  const auto types = probe_types_for(endpoint_->engine(), info());
  if (!types) return false;
  for (const ProbeType& type : *types) name += " " + type.column.name;
  return endpoint_->remembered(table_->server, name, [&] {
    try {
      return probe(*types);
    } catch (const Error& error) {
      // The server lacks a function, or may not use it.
      if (error.kind() == ErrorKind::query || error.kind() == ErrorKind::schema ||
          error.kind() == ErrorKind::permission)
        return false;
      throw;
    }
  });
}

void SqlReader::run(const Query& query, const std::stop_token& stop, const ValueSink& sink) {
  const auto require_intact = [&] {
    if (table_->snapshot) table_->snapshot->require_intact(*endpoint_, stop);
  };
  try {
    endpoint_->run(query, stop, sink);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::query || error.kind() == ErrorKind::schema) require_intact();
    throw;
  }
  require_intact();
}

Sums SqlReader::checksums(const Read& read, const Buckets& buckets) {
  if (ordered_sums_.suits(read, buckets) && slice_reader(read.plan) != nullptr)
    return checksums_in_key_order(read, buckets);
  Sums sums;
  for (const Read& part : parts_of(read, *table_, *endpoint_)) {
    endpoint_->run(checksum_query(*table_, part, buckets), read.stop,
                   [&](std::span<const Value> values) { add_bucket(values, sums); });
  }
  return sums;
}

Sums SqlReader::checksums_in_key_order(const Read& read, const Buckets& buckets) {
  const auto run_wrapped = [&](const Query& query, const auto& sink) {
    std::vector<std::uint64_t> row;
    run(query, read.stop, [&](std::span<const Value> values) {
      row.clear();
      for (const Value& value : values) row.push_back(is_null(value) ? 0 : wrapped(value));
      sink(row);
    });
  };
  Sums sums;
  const std::vector<Slice> left = ordered_sums_.add_sums(*table_, read, buckets, run_wrapped, sums);
  if (!left.empty()) add_sums(bucket_sums(read, left, buckets), sums);
  return sums;
}

// A filter may lead a server to an index, which it would then walk for each slice.
SliceReader* SqlReader::slice_reader(const SidePlan& plan) {
  const bool suits = plan.filter.empty() && plan.delete_marks.empty() && seeks_keys(*table_->dialect, plan);
  return suits && table_->slice_loop && info().extent.position ? this : nullptr;
}

KeyOrderReader* SqlReader::key_order_reader(const SidePlan& plan, const std::stop_token& stop) {
  const auto probe = [&](const auto& types) { return transcribes_rightly(endpoint_, table_->dialect, types, stop); };
  const bool suits = table_->lies_in_order_of && can_be_transcribed(plan) &&
                     table_->lies_in_order_of(plan.columns.front().column, *endpoint_, stop) &&
                     passes("transcripts", probe);
  return suits ? &transcriber_ : nullptr;
}

void SqlReader::for_each_slice(const Read& read, std::span<const Slice> slices,
                               const std::function<Query(const Read&)>& make, const ValueSink& sink) {
  const SliceLoop& loop = table_->slice_loop.value();
  Query query = make({loop.limited(read.plan), read.hashing, read.scope});
  query.sql = loop.around(query.sql, slices);
  query.kinds.insert(query.kinds.begin(), Kind::integer);
  query.seeks = true;
  run(query, read.stop, sink);
}

void SqlReader::first_rows(const Read& read, std::span<const Slice> slices, const RowSink& sink) {
  const auto first_row = [&](const Read& each) {
    Query query = rows_query(*table_, each, Projection::values);
    query.sql += " LIMIT 1";
    return query;
  };
  for_each_slice(read, slices, first_row, [&](std::span<const Value> values) { sink({values.subspan(1)}); });
}

std::vector<Sum> SqlReader::slice_sums(const Read& read, std::span<const Slice> slices) {
  std::vector<Sum> sums(slices.size());
  std::size_t delivered = 0;
  const auto total = [&](const Read& each) { return total_query(*table_, each); };
  for_each_slice(read, slices, total, [&](std::span<const Value> values) {
    sums.at(wrapped(values[0]) - 1) = {wrapped(values[1]), wrapped(values[2])};
    ++delivered;
  });
  if (delivered != sums.size()) throw Error(ErrorKind::query, "the server did not give one checksum for each slice");
  return sums;
}

Sums SqlReader::bucket_sums(const Read& read, std::span<const Slice> slices, const Buckets& buckets) {
  Sums sums;
  const auto grouped = [&](const Read& each) { return checksum_query(*table_, each, buckets); };
  for_each_slice(read, slices, grouped, [&](std::span<const Value> values) { add_bucket(values.subspan(1), sums); });
  return sums;
}

void SqlReader::rows(const Read& read, Projection projection, const RowSink& sink) {
  for (const Read& part : parts_of(read, *table_, *endpoint_)) rows_at_once(part, projection, sink);
}

void SqlReader::rows_at_once(const Read& read, Projection projection, const RowSink& sink) {
  Query query = rows_query(*table_, read, projection);
  const Preamble preamble(*table_, read, projection);
  if (read.wanted) {
    query.deciding_columns = preamble.size() + read.plan.key_size;
    query.wanted = [&](std::span<const Value> fields) { return read.wanted(preamble.row_of(fields)); };
  }
  // Keys are looked up to give the copy another chance, so what has arrived since the sweep counts.
  if (read.scope.keys && table_->snapshot) table_->snapshot->advance(*endpoint_, read.stop);
  run(query, read.stop, [&](std::span<const Value> fields) { sink(preamble.row_of(fields)); });
}

void SqlReader::repeated_keys(const SidePlan& plan, const std::stop_token& stop, const RowSink& sink) {
  if (!info().is_server && find_repeats_by_bitmap(*this, plan, stop, sink)) return;
  run(repeated_keys_query(*table_, plan), stop, [&](std::span<const Value> values) { sink({values}); });
}

std::optional<std::pair<std::int64_t, std::int64_t>> SqlReader::key_bounds(const SidePlan& plan,
                                                                           const std::stop_token& stop) {
  std::optional<std::pair<std::int64_t, std::int64_t>> bounds;
  const Column& column = plan.columns.front().column;
  const auto integer_of = [&](const Value& value) -> std::optional<std::int64_t> {
    if (const auto* integer = std::get_if<std::int64_t>(&value)) return *integer;
    const auto* digits = std::get_if<Text>(&value);
    return column.whole && digits != nullptr ? parse_integer(digits->data) : std::nullopt;
  };
  run(bounds_query(*table_, column), stop, [&](std::span<const Value> values) {
    const auto least = integer_of(values.front());
    const auto greatest = integer_of(values.back());
    if (least && greatest) bounds = {*least, *greatest};
  });
  return bounds;
}

std::string SqlReader::write_mark(const std::stop_token& stop) {
  return table_->write_mark_query.empty() ? "" : endpoint_->fetch(table_->write_mark_query, stop).at(0).at(0);
}

bool SqlReader::is_unchanged(const std::stop_token& stop) {
  return table_->is_unchanged && table_->is_unchanged(*endpoint_, stop);
}

std::vector<Block> SqlReader::blocks(const std::stop_token& stop) {
  try {
    return table_->blocks ? table_->blocks(*endpoint_, stop) : std::vector<Block>();
  } catch (const Error&) {
    if (table_->snapshot) table_->snapshot->require_intact(*endpoint_, stop);
    throw;
  }
}

std::optional<Column> SqlReader::digest_of(std::span<const Column> columns, std::uint64_t seed) const {
  std::string expression = table_->dialect->digest_of(columns, seed);
  if (expression.empty()) return std::nullopt;
  return Column{.expression = std::move(expression), .kind = Kind::integer};
}

std::string SqlReader::generation(const std::stop_token& stop) { return table_->generation(*endpoint_, stop); }

}  // namespace driftd
