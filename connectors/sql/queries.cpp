#include "connectors/sql/queries.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "connectors/sql/conditions.h"
#include "connectors/sql/local_time.h"

namespace driftd {
namespace {

// The hashes of core/scan/row_hash.h for one read.
class HashSql {
 public:
  HashSql(const Dialect& dialect, const Read& read) : dialect_(dialect), hashes_(*dialect.hashes()), read_(read) {}

  [[nodiscard]] std::string key() const {
    return native() ? terms(0, read_.plan.key_size) : portable(read_.plan.key_size);
  }

  // The row's hash is row_from(key(), row_part()), so that the key is hashed once.
  [[nodiscard]] std::string row_part() const {
    return native() ? terms(read_.plan.key_size, read_.plan.columns.size()) : portable(read_.plan.columns.size());
  }
  [[nodiscard]] std::string row_from(const std::string& key, const std::string& part) const {
    return native() ? hashes_.native_mix(read_.hashing.row_salt(), hashes_.native_xor(std::array{key, part})) : part;
  }

  [[nodiscard]] std::string bucket(const std::string& key, const Buckets& buckets) const {
    return hashes_.bit_and(key, buckets.mask());
  }

  // These are exact. Each is empty when the scope has no such condition.
  [[nodiscard]] std::string selected() const {
    const auto& selection = read_.scope.hashes;
    return selection ? hashes_.among(bucket(key(), selection->buckets), selection->ids) : "";
  }
  [[nodiscard]] std::string not_excluded(const std::string& key) const {
    const auto& excluded = read_.scope.excluded;
    return excluded.empty() ? ""
                            : "NOT " + hashes_.among(key, std::vector<std::int64_t>(excluded.begin(), excluded.end()));
  }

 private:
  [[nodiscard]] bool native() const { return read_.hashing.scheme == HashScheme::native; }

  [[nodiscard]] std::string spoiler(const PlannedColumn& planned, std::string_view spoilt,
                                    std::string_view sound) const {
    return fmt::format("(CASE WHEN {} THEN {} ELSE {} END)", misses_shift(dialect_, planned), spoilt, sound);
  }

  [[nodiscard]] std::string terms(std::size_t begin, std::size_t end) const {
    std::vector<std::string> terms;
    for (std::size_t column = begin; column < end; ++column) {
      const PlannedColumn& planned = read_.plan.columns[column];
      const ColumnSeeds seeds = read_.hashing.seeds_of(column);
      terms.push_back(hashes_.native_term(with_shift(dialect_, planned), seeds));
      if (planned.rule.origin.shift != nullptr) terms.push_back(spoiler(planned, std::to_string(seeds.salt), "0"));
    }
    return terms.empty() ? "0" : hashes_.native_xor(terms);
  }

  [[nodiscard]] std::string portable(std::size_t columns) const {
    const auto literal = [&](std::string_view text) { return dialect_.text_literal(text).value(); };
    std::vector<std::string> texts{literal(std::to_string(read_.hashing.seed))};
    for (const PlannedColumn& planned : std::span(read_.plan.columns).first(columns)) {
      std::string value = hashes_.text_of(with_shift(dialect_, planned));
      if (planned.rule.hashed_as == Form::text) {
        value =
            fmt::format("replace(replace({}, {}, {}), '|', {})", value, literal("\\"), literal("\\\\"), literal("\\|"));
      }
      texts.push_back(planned.rule.origin.shift != nullptr ? spoiler(planned, "'|?'", "'|'") : "'|'");
      texts.push_back(fmt::format("coalesce({}, {})", value, literal("\\N")));
    }
    return hashes_.digest(read_.hashing.scheme, hashes_.concatenated(texts));
  }

  const Dialect& dialect_;
  const HashDialect& hashes_;
  const Read& read_;
};

void add_term(Conditions& conditions, std::string term) {
  if (!term.empty()) conditions.terms.push_back(std::move(term));
}

Kind delivered_kind(const Column& column) { return column.array ? Kind::text : column.kind; }

// An engine's own equality can be looser than the rule: it may ignore case, or equate a month with 30 days.
bool is_told_apart_by_text(const Column& column) {
  return column.kind == Kind::text || column.kind == Kind::unknown || column.kind == Kind::interval;
}

std::string told_apart(const Dialect& dialect, const Column& column) {
  return is_told_apart_by_text(column) ? dialect.binary_collated(dialect.as_text(column.expression))
                                       : dialect.delivered(column);
}

}  // namespace

std::string current_rows(const SqlTable& table, const SidePlan& plan) {
  if (!plan.newest_by) return table.relation;
  std::vector<std::string> key;
  for (const PlannedColumn& planned : plan.key()) key.push_back(told_apart(*table.dialect, planned.column));
  return fmt::format(
      "(SELECT * FROM (SELECT versions.*, rank() OVER (PARTITION BY {} ORDER BY coalesce(CAST({} AS decimal(20,0)), 0) "
      "DESC) AS driftd_rank FROM (SELECT * FROM {}) AS versions) AS ranked WHERE driftd_rank = 1) AS newest",
      fmt::join(key, ", "), plan.newest_by->expression, table.relation);
}

Query checksum_query(const SqlTable& table, const Read& read, const Buckets& buckets) {
  const HashSql hashes(*table.dialect, read);
  Conditions conditions(*table.dialect, read);
  add_term(conditions, hashes.selected());
  const HashDialect& spelling = *table.dialect->hashes();
  const bool by_range = buckets.by == Buckets::By::range;
  const std::string rows = fmt::format(
      "SELECT {} AS k, {} AS v{} FROM {}{}", hashes.key(), hashes.row_part(),
      by_range ? fmt::format(", {} AS r", range_bucket(spelling, read.plan.columns.front().column, buckets)) : "",
      current_rows(table, read.plan), conditions.clause());
  const std::string not_excluded = hashes.not_excluded("k");
  const bool key_used_twice = !by_range || !not_excluded.empty();
  return {.sql = fmt::format("SELECT {}, count(*), {} FROM ({}) AS hashed{} GROUP BY 1",
                             by_range ? "r" : hashes.bucket("k", buckets), spelling.sum_of(hashes.row_from("k", "v")),
                             key_used_twice ? spelling.computed_once(rows) : rows,
                             not_excluded.empty() ? "" : " WHERE " + not_excluded),
          .purpose = Query::Purpose::summary,
          .kinds = {Kind::integer, Kind::integer},
          .seeks = conditions.seeks};
}

Preamble::Preamble(const SqlTable& table, const Read& read, Projection projection)
    : watermark(read.plan.watermark && projection != Projection::hashes &&
                (projection != Projection::values || read.scope.watermarks)),
      version(projection == Projection::everything && !table.version.empty()) {}

Query rows_query(const SqlTable& table, const Read& read, Projection projection) {
  Conditions conditions(*table.dialect, read);
  if (const auto& mark = read.scope.written_since; !mark.empty() && table.written_since != nullptr)
    add_term(conditions, table.written_since(mark));
  if (read.plan.hashes_itself) {
    const HashSql hashes(*table.dialect, read);
    add_term(conditions, hashes.selected());
    if (!read.scope.excluded.empty()) add_term(conditions, hashes.not_excluded(hashes.key()));
  }
  std::vector<std::string> list;
  Query query{.purpose = Query::Purpose::rows,
              .seeks = conditions.seeks,
              .sliced = read.slice.has_value(),
              .in_batches = read.in_batches};
  const auto select = [&](std::string expression, Kind kind) {
    list.push_back(std::move(expression));
    query.kinds.push_back(kind);
  };
  const Preamble preamble(table, read, projection);
  if (preamble.watermark) select(table.dialect->delivered(*read.plan.watermark), Kind::text);
  if (preamble.version) select(table.version, Kind::text);
  if (projection == Projection::hashes) {
    const HashSql hashes(*table.dialect, read);
    select(hashes.key(), Kind::integer);
    select(hashes.row_from(hashes.key(), hashes.row_part()), Kind::integer);
  } else {
    for (const PlannedColumn& planned : projection == Projection::key ? read.plan.key() : read.plan.columns)
      select(table.dialect->delivered(planned.column), delivered_kind(planned.column));
  }
  query.sql =
      fmt::format("SELECT {} FROM {}{}", fmt::join(list, ", "), current_rows(table, read.plan), conditions.clause());
  return query;
}

Query total_query(const SqlTable& table, const Read& read, const Column* bounded) {
  const HashSql hashes(*table.dialect, read);
  Conditions conditions(*table.dialect, read);
  add_term(conditions, hashes.not_excluded(hashes.key()));
  const std::string sum = table.dialect->hashes()->sum_of(hashes.row_from(hashes.key(), hashes.row_part()));
  const std::string bounds =
      bounded != nullptr ? fmt::format(", min(coalesce({0}, 0)), max(coalesce({0}, 0))", bounded->expression) : "";
  return {.sql = fmt::format("SELECT count(*), coalesce({}, 0){} FROM {}{}", sum, bounds, table.relation,
                             conditions.clause()),
          .purpose = Query::Purpose::summary,
          .kinds = {Kind::integer}};
}

Query column_hashes_query(const SqlTable& table, const Read& read) {
  std::vector<std::string> list{read.plan.columns.front().column.expression};
  for (const PlannedColumn& planned : read.plan.columns) {
    const SidePlan alone{.columns = {planned}, .key_size = 1};
    list.push_back(HashSql(*table.dialect, {alone, read.hashing, read.scope}).key());
  }
  return {.sql = fmt::format("SELECT {} FROM {}", fmt::join(list, ", "), table.relation),
          .purpose = Query::Purpose::summary,
          .kinds = std::vector(list.size(), Kind::integer)};
}

Query repeated_keys_query(const SqlTable& table, const SidePlan& plan) {
  Query query{.purpose = Query::Purpose::rows};
  std::vector<std::string> groups;
  std::vector<std::string> list;
  for (const auto& [column, rule] : plan.key()) {
    groups.push_back(told_apart(*table.dialect, column));
    // What it is grouped by may be bytes, which do not always hash like their text.
    list.push_back(is_told_apart_by_text(column) ? fmt::format("min({})", table.dialect->as_text(column.expression))
                                                 : groups.back());
    query.kinds.push_back(delivered_kind(column));
  }
  const Hashing unused;
  const Scope everything;
  query.sql = fmt::format("SELECT {} FROM {}{} GROUP BY {} HAVING count(*) > 1", fmt::join(list, ", "),
                          current_rows(table, plan), Conditions(*table.dialect, {plan, unused, everything}).clause(),
                          fmt::join(groups, ", "));
  return query;
}

Query bounds_query(const SqlTable& table, const Column& column) {
  return {.sql = table.dialect->select_bounds(column.expression, table.relation),
          .purpose = Query::Purpose::summary,
          .kinds = {column.kind, column.kind}};
}

}  // namespace driftd
