#include "connectors/sql/guard.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <set>

#include "connectors/sql/conditions.h"
#include "connectors/sql/guard_cases.h"
#include "connectors/sql/queries.h"
#include "connectors/sql/sql_reader.h"
#include "core/plan/pairing.h"
#include "core/values/number.h"

namespace driftd {
namespace {

constexpr std::uint64_t kSeed = 0x0123'4567'89ab'cdef;
constexpr Moment kMovedBefore{946'684'800, 0};  // 2000, which is one of the samples.
constexpr std::int64_t kMovedBy = -19'800;

// Arrays of all kinds count as one, and what is read as text counts as text.
std::optional<Kind> family_of(const Column& column) {
  if (column.array) return std::nullopt;
  return column.kind == Kind::unknown || column.kind == Kind::untyped ? Kind::text : column.kind;
}

std::string canonical(const Rule& rule, const Value& value) {
  std::string text;
  if (!is_null(value)) append_canonical(rule, value, text);
  return text;
}

// Whether the server must give driftd's own hash. If not, it must still keep unequal values apart.
bool must_match(const PlannedColumn& planned) {
  return hashes_exactly(planned) || planned.rule.hashed_as == Form::float32 || planned.rule.hashed_as == Form::float64;
}

// As local_time.h moves a timestamp to another zone, but without the need for any zone's rules.
PlannedColumn moved_in_time(const Dialect& dialect, PlannedColumn planned) {
  Column& column = planned.column;
  column.expression = fmt::format("(CASE WHEN {0} < {1} THEN {2} ELSE {0} END)", column.expression,
                                  timestamp_constant(dialect, column, kMovedBefore),
                                  dialect.hashes()->plus_seconds(column.expression, fmt::format("({})", kMovedBy)));
  return planned;
}

// One type under one rule.
struct Trial {
  struct Outcome {
    std::uint64_t here = 0;
    std::uint64_t truncated = 0;  // A server may cut a time that the rule would round.
    std::optional<std::uint64_t> there;
  };

  void hash_here(std::size_t row, Value value, const Hashing& hashing) {
    if (const auto time = moved ? to_moment(value) : std::nullopt; time && time->finite() && *time < kMovedBefore)
      value = Moment{time->seconds + kMovedBy, time->nanos};
    // No counterpart can hold a value that is not of the rule's form.
    if (canonical(planned.rule, value).starts_with(kUnparsed)) return;
    SidePlan plan{.columns = {planned}, .key_size = 1};
    const auto hash = [&] { return RowHasher(plan, hashing).key_hash(std::span(&value, 1)); };
    outcomes[row].here = hash();
    if (planned.rule.origin.cut == Cut::rounded) plan.columns.front().rule.origin.cut = Cut::truncated;
    outcomes[row].truncated = hash();
  }

  [[nodiscard]] bool passed() const {
    return std::ranges::all_of(outcomes, [&](const auto& entry) {
      const Outcome& one = entry.second;
      if (must_match(planned)) return one.there == one.here || one.there == one.truncated;
      return one.there && std::ranges::none_of(outcomes, [&](const auto& other) {
               return other.second.here != one.here &&
                      (one.there == other.second.there || one.there == other.second.here);
             });
    });
  }

  std::size_t type = 0;
  PlannedColumn planned;
  bool moved = false;                       // By moved_in_time().
  std::map<std::size_t, Outcome> outcomes;  // By row.
};

// A table of constants with a column for each type. The first is the key, and the last row is all NULL.
class Samples {
 public:
  Samples(const Dialect& dialect, const std::vector<ProbeType>& types) : dialect_(dialect), types_(types) {
    for (const ProbeType& type : types) {
      auto& texts = texts_.emplace_back(samples_for(type.column));
      std::erase_if(texts, [&](const std::string& text) { return !dialect.text_literal(text); });
      shared_.push_back(texts.size());
      texts.insert(texts.end(), type.own_samples.begin(), type.own_samples.end());
      rows_ = std::max(rows_, texts.size() + 1);
    }
    for (auto& keys = texts_.front(); keys.size() + 1 < rows_;) keys.push_back(std::to_string(keys.size()));
  }

  [[nodiscard]] std::size_t rows() const { return rows_; }

  [[nodiscard]] std::string relation() const {
    std::vector<std::string> selects;
    for (std::size_t row = 0; row < rows_; ++row) {
      std::vector<std::string> list;
      for (std::size_t type = 0; type < types_.size(); ++type) {
        const std::string text = row < texts_[type].size() ? dialect_.text_literal(texts_[type][row]).value() : "NULL";
        list.push_back(fmt::format("{} AS {}", fmt::format(fmt::runtime(types_[type].constant), text),
                                   dialect_.identifier(types_[type].column.name)));
      }
      selects.push_back(fmt::format("SELECT {}", fmt::join(list, ", ")));
    }
    // The limit keeps a planner from copying every hash into every row's SELECT.
    return fmt::format("({} LIMIT {}) AS probe", fmt::join(selects, " UNION ALL "), rows_);
  }

  [[nodiscard]] std::size_t row_of(const Value& key) const {
    if (is_null(key)) return rows_ - 1;
    const auto& keys = texts_.front();
    const auto found = std::ranges::find(keys, canonical({.form = Form::integer}, key));
    if (found == keys.end()) misread(0);
    return static_cast<std::size_t>(found - keys.begin());
  }

  void check(std::size_t row, std::size_t type, const Rule& rule, const Value& value) const {
    if (is_null(value) != (row >= texts_[type].size())) misread(type);
    if (row >= shared_[type]) return;
    const std::string& text = texts_[type][row];
    if (canonical(rule, value) != (rule.form == Form::bytes ? text : canonical(rule, Text{text}))) misread(type);
  }

  [[noreturn]] void misread(std::size_t type) const {
    throw Error(ErrorKind::internal, fmt::format("a constant of the type {} does not read back as it was written, so "
                                                 "this server's values cannot be trusted",
                                                 types_[type].column.type));
  }

 private:
  const Dialect& dialect_;
  const std::vector<ProbeType>& types_;
  std::vector<std::vector<std::string>> texts_;  // By type, then by row.
  std::vector<std::size_t> shared_;              // How many of a type's samples are not the engine's own.
  std::size_t rows_ = 0;
};

class Probe {
 public:
  Probe(const std::shared_ptr<Endpoint>& endpoint, const std::shared_ptr<const Dialect>& dialect,
        const std::vector<ProbeType>& types, HashScheme scheme, std::stop_token stop)
      : endpoint_(endpoint), samples_(*dialect, types), hashing_{scheme, kSeed}, stop_(std::move(stop)) {
    table_->dialect = dialect;
    table_->relation = samples_.relation();
    for (std::size_t type = 0; type < types.size(); ++type) {
      const std::vector<PlannedColumn> pairings = pairings_of(types[type].column);
      plain_.columns.push_back(pairings.front());
      if (must_match(pairings.front())) summed_.columns.push_back(pairings.front());
      for (const PlannedColumn& planned : pairings) trials_.push_back({type, planned});
      if (family_of(types[type].column) == Kind::timestamp)
        trials_.push_back({type, moved_in_time(*dialect, pairings.front()), true});
    }
    for (const Trial& trial : trials_) tried_.columns.push_back(trial.planned);
  }

  [[nodiscard]] std::optional<std::string> first_fault() {
    const Query hashes = column_hashes_query(*table_, read_of(tried_, {}));  // Throws for a scheme that is not spelt.
    read_back();
    endpoint_->run(hashes, stop_, [&](std::span<const Value> values) { note_hashes(values); });
    for (const Trial& trial : trials_) {
      if (trial.passed()) continue;
      return fmt::format("it hashes {} wrongly, as {}", trial.planned.column.type,
                         table_->dialect->hashes()->text_of(trial.planned));
    }
    return sums_match() ? std::nullopt : std::optional<std::string>("it joins, selects or sums hashes wrongly");
  }

  // A server need not sort the samples, so only the first two, which are in order, share a range.
  [[nodiscard]] bool transcripts_match() const {
    SidePlan plan = summed_;
    std::erase_if(plan.columns, [](const PlannedColumn& planned) { return !hashes_exactly(planned); });
    std::map<std::int64_t, std::vector<std::vector<std::optional<std::string>>>> rows;  // By their range's start.
    SqlReader(endpoint_, table_).rows(read_of(plan, {}), Projection::values, [&](const Row& read) {
      const auto* key = std::get_if<std::int64_t>(&read.values.front());
      if (key == nullptr || *key == std::numeric_limits<std::int64_t>::max()) return;
      auto& texts = rows[*key == 1 ? 0 : *key].emplace_back();
      for (std::size_t column = 0; column < plan.columns.size(); ++column) {
        auto& text = texts.emplace_back();
        if (!is_null(read.values[column]))
          append_hashed(plan.columns[column].rule, read.values[column], text.emplace());
      }
    });
    std::vector<KeyRange> ranges;
    std::vector<Transcript> expected;
    for (const auto& [key, texts] : rows) {
      ranges.push_back({std::to_string(key), std::to_string(key + std::ssize(texts))});
      expected.push_back(transcript_of(texts));
    }
    return !rows.empty() && Transcriber(*endpoint_, *table_).transcripts(read_of(plan, {}), ranges) == expected;
  }

 private:
  struct Hashed {
    std::int64_t range = 0;
    std::uint64_t key = 0;
    std::uint64_t row = 0;
  };

  static constexpr Buckets kRanges{Buckets::By::range, 40};

  [[nodiscard]] Read read_of(const SidePlan& plan, const Scope& scope) const {
    return {plan, hashing_, scope, std::nullopt, stop_};
  }

  void read_back() {
    RowHasher hasher(summed_, hashing_);
    SqlReader(endpoint_, table_).rows(read_of(plain_, {}), Projection::values, [&](const Row& read) {
      const std::size_t row = samples_.row_of(read.values.front());
      std::vector<Value> summed;
      for (std::size_t type = 0; type < read.values.size(); ++type) {
        samples_.check(row, type, plain_.columns[type].rule, read.values[type]);
        if (must_match(plain_.columns[type])) summed.push_back(read.values[type]);
      }
      for (Trial& trial : trials_) trial.hash_here(row, read.values[trial.type], hashing_);
      const std::uint64_t key = hasher.key_hash(summed);
      rows_[row] = {kRanges.of(summed.front(), key), key, hasher.row_hash(summed, key)};
    });
    if (rows_.size() != samples_.rows()) samples_.misread(0);
  }

  void note_hashes(std::span<const Value> values) {
    const std::size_t row = samples_.row_of(values.front());
    for (std::size_t index = 0; index < trials_.size(); ++index) {
      auto& outcomes = trials_[index].outcomes;
      const auto hash = parse_integer(canonical({.form = Form::integer}, values[index + 1]));
      if (hash && outcomes.contains(row)) outcomes[row].there = static_cast<std::uint64_t>(*hash);
    }
  }

  // Leaves out the bucket of the first row's key, and the key of one other row.
  [[nodiscard]] bool sums_match() const {
    Selection selection{{Buckets::By::hash, 4}};
    const auto bucket_of = [&](const Hashed& hashed) { return selection.buckets.of({}, hashed.key); };
    const std::int64_t left_out = bucket_of(rows_.at(0));
    for (std::int64_t id = 0; std::cmp_less_equal(id, selection.buckets.mask()); ++id) {
      if (id != left_out) selection.ids.push_back(id);
    }
    const Scope scope{.hashes = selection, .excluded = {rows_.at(1).key}};
    Sums expected;
    for (const auto& [row, hashed] : rows_) {
      if (row != 1 && bucket_of(hashed) != left_out) expected[hashed.range] += {1, hashed.row};
    }
    return SqlReader(endpoint_, table_).checksums(read_of(summed_, scope), kRanges) == expected;
  }

  std::shared_ptr<Endpoint> endpoint_;
  Samples samples_;
  Hashing hashing_;
  std::stop_token stop_;
  std::shared_ptr<SqlTable> table_ = std::make_shared<SqlTable>();
  SidePlan plain_{.key_size = 1};   // Each type against itself.
  SidePlan summed_{.key_size = 1};  // Those of them that must match.
  SidePlan tried_{.key_size = 1};   // The columns of trials_.
  std::vector<Trial> trials_;
  std::map<std::size_t, Hashed> rows_;
};

}  // namespace

std::optional<std::vector<ProbeType>> probe_types_for(const Engine& engine, const TableInfo& table) {
  std::set<std::optional<Kind>> families{Kind::integer};
  for (const Column& column : table.columns) {
    families.insert(family_of(column));
    if (!column.json_expression.empty()) families.insert(Kind::json);
  }
  std::vector<ProbeType> types = engine.probe_types();
  std::erase_if(types, [&](const ProbeType& type) { return !families.contains(family_of(type.column)); });
  std::ranges::stable_partition(types, [](const ProbeType& type) { return family_of(type.column) == Kind::integer; });
  for (const ProbeType& type : types) families.erase(family_of(type.column));
  return families.empty() ? std::optional(std::move(types)) : std::nullopt;
}

std::optional<std::string> first_fault(const std::shared_ptr<Endpoint>& endpoint,
                                       const std::shared_ptr<const Dialect>& dialect,
                                       const std::vector<ProbeType>& types, HashScheme scheme,
                                       const std::stop_token& stop) {
  return Probe(endpoint, dialect, types, scheme, stop).first_fault();
}

bool transcribes_rightly(const std::shared_ptr<Endpoint>& endpoint, const std::shared_ptr<const Dialect>& dialect,
                         const std::vector<ProbeType>& types, const std::stop_token& stop) {
  return Probe(endpoint, dialect, types, HashScheme::sha256, stop).transcripts_match();
}

}  // namespace driftd
