#include "connectors/mysql/slices.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "connectors/mysql/dialect.h"
#include "core/values/number.h"

namespace driftd::mysql {
namespace {

constexpr std::uint64_t kFirstSliceBytes = 16 << 20;
constexpr std::uint64_t kMostFirstSliceRows = 50'000;
constexpr std::uint64_t kPageBytes = 16 << 10;
constexpr int kPositionBits = 54;  // Leaves room for the walk's arithmetic.

// With no more keys than this to a row, no range can hold many times its share of the rows.
constexpr std::uint64_t kMostKeysPerRow = 4;
constexpr std::uint64_t kFirstSlicesInAPart = 8;

Int128 integer_of(const std::string& text) {
  const auto narrow = parse_integer(text);
  return narrow ? Int128{*narrow} : Int128{std::stoull(text)};
}

// Where the keys are sparse they may crowd anywhere, so the index tells where each part of `rows` rows ends.
decltype(SqlTable::divide) divider(const KeyScale& scale, const std::string& relation, std::uint64_t rows) {
  return [=](Endpoint& endpoint, Slice rest, const std::stop_token& stop) {
    std::vector<Slice> parts;
    while (true) {
      const TextRows found = endpoint.fetch(fmt::format("SELECT {0} FROM {1} WHERE {2} ORDER BY {0} LIMIT {3}, 1",
                                                        scale.column, relation, scale.condition(rest), rows),
                                            stop);
      if (found.empty()) break;
      const auto end = static_cast<std::int64_t>(
          std::clamp<Int128>((integer_of(found[0][0]) - scale.origin) >> scale.shift, 0, Int128{1} << 62U));
      if (end <= rest.from) break;
      parts.push_back({std::exchange(rest.from, end), end});
    }
    parts.push_back(rest);
    return parts;
  };
}

}  // namespace

// The first slice has no lower end, for the keys that arrive below the origin.
std::string KeyScale::condition(const Slice& slice) const {
  if (column.empty()) return "true";
  const auto bound = [&](std::string_view test, std::int64_t position) {
    return fmt::format("{} {} {}", column, test, origin + (Int128{position} << shift));
  };
  return fmt::format("{} AND {}", slice.from > 0 ? bound(">=", slice.from) : "true",
                     slice.to ? bound("<", *slice.to) : "true");
}

KeyScale add_extent(Endpoint& endpoint, const Column& key, std::uint64_t bytes, SqlTable& table,
                    const std::stop_token& stop) {
  // InnoDB's estimate comes to almost nothing where a page holds one row.
  const std::uint64_t rows = std::max(table.info.estimated_rows.value_or(0), (bytes / kPageBytes) + 1);
  const auto first_rows =
      std::clamp<std::uint64_t>(kFirstSliceBytes / std::max<std::uint64_t>(bytes / rows, 1), 1, kMostFirstSliceRows);
  if (rows <= 2 * first_rows || (key.kind != Kind::integer && !key.whole)) return {};
  const auto bounds =
      endpoint.fetch(fmt::format("SELECT min({0}), max({0}) FROM {1}", key.expression, table.relation), stop).at(0);
  if (bounds[0].empty()) return {};
  const Int128 least = integer_of(bounds[0]);
  const Int128 greatest = integer_of(bounds[1]);
  const auto span = static_cast<std::uint64_t>(greatest - least);
  const auto span_bits = static_cast<int>(std::bit_width(span));
  // The origin is rounded far down, so that a sweep can go on while old rows are purged and new ones added.
  const KeyScale scale{key.expression, (least >> span_bits) << span_bits, std::max(span_bits - kPositionBits, 0)};
  const Int128 first_slice = (Int128{span} * first_rows / rows) >> scale.shift;
  table.info.extent = {.positions = static_cast<std::int64_t>((greatest - scale.origin) >> scale.shift) + 1,
                       .first_slice = std::max<std::int64_t>(static_cast<std::int64_t>(first_slice), 1),
                       .generation = fmt::format("{} {} {}", key.name, scale.origin, scale.shift)};
  if (span / kMostKeysPerRow > rows) table.divide = divider(scale, table.relation, first_rows * kFirstSlicesInAPart);
  return scale;
}

// Ranges lose rows where the index sorts otherwise than a condition compares. It sorts an ENUM or a SET by its numbers,
// and MariaDB's sorts a CHAR with its padding even under a collation that counts spaces.
decltype(SqlTable::lies_in_order_of) order_by_primary_key(const Column& key, bool mariadb) {
  const std::string type = key.type.substr(0, key.type.find('('));
  const bool is_string = type == "char" || type == "varchar" || type == "binary" || type == "varbinary";
  if (key.kind != Kind::integer && !key.whole && !is_string) return nullptr;
  return [key, mariadb](const Column& first, Endpoint& endpoint, const std::stop_token& stop) {
    if (first.name != key.name || !mariadb || !key.padded) return first.name == key.name;
    const auto constant = [&](const char* text) { return make_dialect(mariadb)->typed(text, key.expression_type); };
    return endpoint.fetch(fmt::format("SELECT {} = {}", constant("'a'"), constant("'a '")), stop).at(0).at(0) == "1";
  };
}

}  // namespace driftd::mysql
