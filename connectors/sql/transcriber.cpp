#include "connectors/sql/transcriber.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "connectors/sql/conditions.h"
#include "connectors/sql/key_ranges.h"
#include "core/error.h"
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

TextRows Transcriber::seek(std::string sql, const std::stop_token& stop) {
  return endpoint_.fetch({.sql = std::move(sql), .purpose = Query::Purpose::summary, .seeks = true}, stop);
}

// Keys are drawn at random along the index, since no other way finds many cuts in one quick pass. Only the server can
// tell which of them lie past the start.
std::vector<KeyRange> Transcriber::ranges_at(const SidePlan& plan, const std::optional<std::string>& from,
                                             std::uint64_t rows, std::uint64_t ranges, const std::stop_token& stop) {
  constexpr std::uint64_t kDrawsInARange = 8;  // They even out its length.
  const Dialect& dialect = *table_.dialect;
  const Column& key = plan.columns.front().column;
  const auto past_start = [&](std::string_view comparison) {
    return from ? compared_with_bound(dialect, key, comparison, *from) : key.expression + " IS NOT NULL";
  };
  // A text with bytes that its character set lacks reads as another, which may sort anywhere.
  const std::string reads_back =
      key.kind == Kind::text
          ? fmt::format("{} = {}", key.expression, dialect.typed(dialect.as_text(key.expression), key.expression_type))
          : "true";
  const std::uint64_t draws = ranges * kDrawsInARange;
  const TextRows drawn =
      seek(fmt::format("SELECT {} AS driftd_key, CASE WHEN {} AND {} THEN 1 END FROM {} WHERE {} AND {} * {} < {} "
                       "ORDER BY {} LIMIT {}",
                       dialect.hashes()->text_of(plan.columns.front()), past_start(">"), reads_back, table_.relation,
                       past_start(">="), dialect.transcripts()->random(), rows, draws, key.expression, draws),
           stop);
  std::vector<KeyRange> found;
  std::optional<std::string> next = from;
  for (std::size_t index = kDrawsInARange - 1; index < drawn.size(); index += kDrawsInARange) {
    const std::string& cut = drawn[index][0];
    if (!drawn[index][1].empty() && cut != next && bound_constant(dialect, key, cut))
      found.push_back({std::exchange(next, cut), cut});
  }
  if (drawn.size() < draws) found.push_back({next, std::nullopt});
  return found;
}

bool Transcriber::holds_more(const SidePlan& plan, const KeyRange& range, std::uint64_t rows,
                             const std::stop_token& stop) {
  const std::string condition =
      key_ranges_condition(*table_.dialect, plan.columns.front().column, std::span(&range, 1));
  return !seek(fmt::format("SELECT 1 FROM {} WHERE {} LIMIT 1 OFFSET {}", table_.relation, condition, rows), stop)
              .empty();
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
  const TextRows found = seek(fmt::to_string(fmt::join(selects, " UNION ALL ")), read.stop);
  if (found.size() != ranges.size())
    throw Error(ErrorKind::query, "the server did not give one transcript for each range");
  std::vector<Transcript> transcripts(ranges.size());
  for (const auto& row : found) transcripts.at(std::stoul(row[0])) = {std::stoull(row[1]), row[2]};
  return transcripts;
}

// A filter may lead a server to an index, and to far fewer rows than a walk along the key reads.
bool can_be_transcribed(const SidePlan& plan) {
  constexpr std::size_t kLongestExpression = 500;  // A statement repeats it for each range.
  const auto is_plain = [](const PlannedColumn& planned) {
    return planned.rule.origin.shift == nullptr && planned.column.expression.size() <= kLongestExpression;
  };
  const Column& first = plan.columns.front().column;
  const bool tells_fresh_rows = !plan.watermark || plan.watermark->kind != Kind::text;
  return can_bound_ranges(plan.columns.front()) && first.indexed && first.nullable == false && !plan.multiset &&
         !plan.newest_by && tells_fresh_rows && plan.filter.empty() && std::ranges::all_of(plan.columns, is_plain);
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
