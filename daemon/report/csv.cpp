#include "daemon/report/csv.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <optional>
#include <vector>

#include "core/checked.h"
#include "core/result_json.h"
#include "daemon/report/escape.h"
#include "daemon/report/wording.h"

namespace driftd {
namespace {

using Field = std::optional<std::string>;

struct Record {
  std::string_view kind;
  const std::vector<KeyPart>* key = nullptr;
  std::string column;
  std::optional<std::uint64_t> rows;
  Field source;
  Field target;
  std::string detail;
};

Field unless_empty(std::string_view text) { return text.empty() ? Field() : Field(text); }

template <typename Value>
Field field_of(const std::optional<Value>& value) {
  return value ? Field(fmt::to_string(*value)) : Field();
}

Field plain_key(const std::vector<KeyPart>& key) {
  return key.size() == 1 && key.front().type != KeyPart::Type::null ? key.front().text : key_text(key);
}

class Records {
 public:
  explicit Records(const CheckResult& result) : result_(result) {}

  std::string all() && {
    add_verdict();
    add_explanation();
    for (const StatisticsDiff& diff : result_.statistics) add_statistics(diff);
    add_keys();
    for (const RowDiff& row : result_.explanation.rows) add_values(row);
    return std::move(text_);
  }

 private:
  void add(std::string_view type, const Record& record) {
    const std::array<Field, 11> fields{result_.comparison,
                                       Field(name_of(result_.state)),
                                       Field(type),
                                       unless_empty(record.kind),
                                       record.key != nullptr ? plain_key(*record.key) : Field(),
                                       unless_empty(record.column),
                                       field_of(record.rows),
                                       record.source,
                                       record.target,
                                       unless_empty(record.detail),
                                       record.key != nullptr ? Field(json_key(*record.key)) : Field()};
    for (const Field& field : fields) text_.append(csv_field(field)) += ',';
    text_.back() = '\n';
  }

  void add_verdict() {
    std::vector<std::string> facts;
    for (const Fact& fact : facts_of(result_)) facts.push_back(fmt::format("{}: {}", fact.label, fact.value));
    const bool counted = !result_.error && was_checked(result_);
    add("result", {.kind = name_of(result_.mode),
                   .rows = counted ? std::optional(result_.drift.total()) : std::nullopt,
                   .detail = fmt::to_string(fmt::join(facts, ". "))});
    if (result_.error) add("error", {.kind = name_of(result_.error->kind), .detail = result_.error->message});
    if (result_.lost_table) add("lost_table", {});
    for (const std::string& column : result_.lost_columns) add("lost_column", {.column = column});
    for (const RuleOutcome& check : result_.checks) {
      add("check", {.kind = check.passed ? "passed" : "failed",
                    .rows = check.rows,
                    .detail = fmt::format("{} on the {}: {}", check.name, check.side, check.detail)});
    }
  }

  void add_explanation() {
    for (const Cause& cause : result_.explanation.causes) {
      add("cause",
          {.kind = name_of(cause.kind), .column = cause.column, .rows = cause.rows, .detail = cause.full_detail()});
    }
    for (const auto& [column, rows] : result_.explanation.drift_by_column)
      add("column", {.column = column, .rows = rows});
    for (const SchemaChange& change : result_.schema_changes) {
      add("schema", {.kind = name_of(change.kind),
                     .column = change.column,
                     .source = unless_empty(change.source),
                     .target = unless_empty(change.target)});
    }
  }

  void add_statistics(const StatisticsDiff& diff) {
    const auto add_figure = [&]<typename Figure>(std::string_view kind, Figure ColumnStatistics::* figure) {
      const Field source = field_of(std::optional(diff.source.*figure));
      const Field target = field_of(std::optional(diff.target.*figure));
      if (source || target) add("statistic", {.kind = kind, .column = diff.column, .source = source, .target = target});
    };
    add_figure("rows", &ColumnStatistics::rows);
    add_figure("nulls", &ColumnStatistics::nulls);
    add_figure("distinct", &ColumnStatistics::distinct);
    add_figure("min", &ColumnStatistics::min);
    add_figure("max", &ColumnStatistics::max);
    add_figure("mean", &ColumnStatistics::mean);
    if (!diff.divergence) return;
    add("statistic", {.kind = "divergence",
                      .column = diff.column,
                      .target = field_of(diff.divergence),
                      .detail = diff.shifted ? "shifted" : ""});
  }

  void add_keys() {
    for (const DriftKey& key : result_.drift_keys) {
      add("key", {.kind = name_of(key.kind),
                  .key = &key.key,
                  .column = listed(key.columns),
                  .rows = 1,
                  .detail = "first seen " + time_text(key.first_seen) + (key.acknowledged ? ", acknowledged" : "")});
    }
    if (keys_are_capped(result_)) add("unlisted_keys", {.rows = result_.drift.total() - result_.drift_keys.size()});
  }

  void add_values(const RowDiff& row) {
    const auto add_value = [&](std::size_t index) {
      add("value", {.kind = name_of(row.kind),
                    .key = &row.key,
                    .column = result_.explanation.columns.at(index),
                    .source = row.source ? row.source->at(index) : Field(),
                    .target = row.target ? row.target->at(index) : Field()});
    };
    for (const std::size_t index : row.changed) add_value(index);
    for (std::size_t index = 0; row.changed.empty() && index < result_.explanation.columns.size(); ++index) {
      add_value(index);
    }
  }

  const CheckResult& result_;
  std::string text_;
};

}  // namespace

std::string result_csv(const CheckResult& result) { return Records(result).all(); }

}  // namespace driftd
