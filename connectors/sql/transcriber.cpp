#include "connectors/sql/transcriber.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "connectors/sql/conditions.h"
#include "core/error.h"
#include "core/values/number.h"
#include "core/values/text.h"

namespace driftd {
namespace {

// The digest and the rest of its SELECT, parted where the WHERE clause goes.
std::pair<std::string, std::string> around_conditions(const SqlTable& table, const SidePlan& plan) {
  const TranscriptDialect& dialect = *table.dialect->transcripts();
  std::vector<std::string> entries;
  entries.reserve(plan.columns.size());
  for (const PlannedColumn& planned : plan.columns) entries.push_back(dialect.entry(planned));
  if (dialect.reads_in_key_order()) return {dialect.digest_of_columns(entries) + " FROM " + table.relation, ""};
  std::vector<std::string> names;
  for (std::string& entry : entries) entry += " AS " + names.emplace_back(fmt::format("driftd_{}", names.size()));
  std::vector<std::string> key;
  for (const PlannedColumn& planned : plan.key()) key.push_back(planned.column.expression);
  return {fmt::format("{} FROM (SELECT {} FROM {}", dialect.digest_of_columns(names), fmt::join(entries, ", "),
                      table.relation),
          fmt::format(" ORDER BY {}) AS entries", fmt::join(key, ", "))};
}

}  // namespace

std::optional<std::int64_t> Transcriber::key_after(const SidePlan& plan, std::int64_t from, std::uint64_t rows,
                                                   const std::stop_token& stop) {
  const Query query{.sql = fmt::format("SELECT {0} FROM {1} WHERE {0} >= {2} ORDER BY 1 LIMIT 1 OFFSET {3}",
                                       plan.columns.front().column.expression, table_.relation, from, rows),
                    .purpose = Query::Purpose::summary,
                    .seeks = true};
  const TextRows found = endpoint_.fetch(query, stop);
  return found.empty() ? std::nullopt : parse_integer(found[0][0]);
}

std::vector<Transcript> Transcriber::transcripts(const Read& read, std::span<const KeyRange> ranges) {
  const auto [before, after] = around_conditions(table_, read.plan);
  std::vector<std::string> selects;
  Scope scope = read.scope;
  for (const KeyRange& range : ranges) {
    scope.key_ranges = {range};
    const Conditions conditions(*table_.dialect, {read.plan, read.hashing, scope});
    selects.push_back(fmt::format("SELECT {}, count(*), {}{}{}", selects.size(), before, conditions.clause(), after));
  }
  const Query query{
      .sql = fmt::to_string(fmt::join(selects, " UNION ALL ")), .purpose = Query::Purpose::summary, .seeks = true};
  const TextRows found = endpoint_.fetch(query, read.stop);
  if (found.size() != ranges.size())
    throw Error(ErrorKind::query, "the server did not give one transcript for each range");
  std::vector<Transcript> transcripts(ranges.size());
  for (const auto& row : found) transcripts.at(std::stoul(row[0])) = {std::stoull(row[1]), row[2]};
  return transcripts;
}

Transcript transcript_of(std::span<const std::vector<std::optional<std::string>>> rows) {
  std::string digests;
  for (std::size_t column = 0; column < rows.front().size(); ++column) {
    std::vector<std::string> entries;
    for (const auto& row : rows) entries.push_back(row[column].value_or("\xF9"));
    digests += to_hex(sha256(fmt::to_string(fmt::join(entries, "\xF8"))));
  }
  return {rows.size(), to_hex(sha256(digests))};
}

}  // namespace driftd
