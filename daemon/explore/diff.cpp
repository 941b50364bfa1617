#include "daemon/explore/diff.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "config/duration.h"
#include "config/text.h"
#include "connectors/factory.h"
#include "daemon/cli/batch.h"
#include "daemon/explore/diff_view.h"
#include "daemon/explore/tables.h"
#include "daemon/report/colour.h"
#include "daemon/report/output.h"
#include "daemon/report/report.h"

namespace driftd {
namespace {

using namespace std::chrono_literals;

constexpr Duration kUnfencedWait = 3s;
constexpr int kUnfencedLooks = 3;
constexpr Duration kFencedWait = 30s;  // An idle primary may hold back the end of its log for 15 s.
constexpr std::size_t kRowsOnScreen = 20;

bool is_server(const Location& location) {
  const Driver driver = location.connection.driver;
  return driver != Driver::files && driver != Driver::duckdb && driver != Driver::sqlite;
}

// A table that is named on one side only is meant for both.
void name_tables(Location& source, Location& target) {
  const auto is_database = [](const Location& location) { return location.connection.driver != Driver::files; };
  for (const auto& [own, other] : {std::pair(&source, &target), std::pair(&target, &source)}) {
    if (own->table.empty() && !other->table.empty() && is_database(*own) && is_database(*other)) {
      own->table = other->table;
      own->label += ":" + own->table;
    }
  }
  require_table(source);
  require_table(target);
}

// Only a server follows another by itself. A replica is awaited by its position, however short the rechecks are.
void set_waits(bool between_servers, const std::string& wait, ComparisonSpec& spec) {
  const std::optional<Duration> chosen = parse_duration(wait);
  if (!wait.empty() && !chosen) throw Error(ErrorKind::config, "--wait: expected a duration such as 0, 30s or 5m");
  const Duration total = chosen.value_or(between_servers ? kUnfencedWait : Duration());
  spec.recheck = {.delay = total / kUnfencedLooks, .rounds = total > Duration() ? kUnfencedLooks : 0};
  spec.max_lag = std::max<Duration>(chosen.value_or(kFencedWait), 1s);
}

std::size_t rows_to_show(const DiffArguments& arguments) {
  const ComparisonSpec usual;
  if (arguments.format == Format::text) return arguments.limit.value_or(kRowsOnScreen);
  const bool for_programs = arguments.format == Format::csv || arguments.format == Format::json;
  return arguments.limit.value_or(for_programs ? usual.max_drift_keys : usual.max_value_rows);
}

std::map<std::string, std::string> by_column(const std::vector<std::string>& pairs, std::string_view option) {
  std::map<std::string, std::string> texts;
  for (const std::string& pair : pairs) {
    const auto [column, text] = config::cut(pair, '=');
    if (!text || !texts.emplace(config::trimmed(column), config::trimmed(*text)).second)
      throw Error(ErrorKind::config, fmt::format("{}: expected COLUMN=..., once for each column", option));
  }
  return texts;
}

ComparisonSpec spec_of(const Location& source, const Location& target, const DiffArguments& arguments) {
  ComparisonSpec spec{.name = fmt::format("{} vs {}", source.label, target.label),
                      .source_table = source.table,
                      .target_table = target.table,
                      .primary_key = arguments.key,
                      .exclude_columns = arguments.exclude,
                      .where = arguments.where,
                      .show_values = true};
  if (!arguments.columns.empty()) spec.compare_columns = arguments.columns;
  spec.column_map = by_column(arguments.map, "--map");
  spec.source_shape.expressions = by_column(arguments.source_expressions, "--source-expressions");
  spec.target_shape.expressions = by_column(arguments.target_expressions, "--target-expressions");
  if (arguments.sample.rows > 0) spec.sample = arguments.sample;
  if (arguments.statistics) spec.statistics.emplace();
  spec.max_value_rows = rows_to_show(arguments);
  spec.max_drift_keys = std::max(spec.max_drift_keys, spec.max_value_rows);
  set_waits(is_server(source) && is_server(target), arguments.wait, spec);
  return spec;
}

std::string key_choice(const ComparisonSpec& spec, const FoundKey& found) {
  if (!spec.primary_key.empty()) return fmt::to_string(fmt::join(spec.primary_key, ", "));
  constexpr std::string_view kBases[] = {
      "none found, so whole rows are counted; --key names one", "declared by the source", "declared by the target",
      "unique in the source; --key names another", "unique in the target; --key names another"};
  const std::string_view basis = kBases[static_cast<std::size_t>(found.basis)];
  return found.columns.empty() ? std::string(basis) : fmt::format("{} ({})", fmt::join(found.columns, ", "), basis);
}

// What to try next, where the copy may only be behind. Empty otherwise.
std::string hint_of(const ComparisonSpec& spec, const CheckResult& result) {
  if (result.lagging)
    return fmt::format("the replica is over {:g} s behind; --wait allows more", seconds_of(spec.max_lag));
  if (result.drift.total() == 0 || result.replication_lag || spec.recheck->rounds == 0) return {};
  return fmt::format("these differences lasted {:.3g} s; if the copy may lag by more, raise --wait",
                     seconds_of(spec.recheck->delay * spec.recheck->rounds));
}

}  // namespace

ExitCode diff_tables(Location source, Location target, const DiffArguments& arguments) {
  name_tables(source, target);
  const SystemClock clock;
  FoundKey key;
  const Opener opener = make_opener(make_endpoint(source.connection, clock), make_endpoint(target.connection, clock),
                                    [&](const FoundKey& found) { key = found; });
  ExitCode code = ExitCode::no_verdict;
  const auto report = [&](const ComparisonSpec& spec, const CheckResult& result, bool /*interrupted*/) {
    code = exit_code_of(result);
    if (result.error) complain(result.error->message);
    if (arguments.format != Format::text) {
      print_out(report_of(arguments.format, {&result, 1}));
    } else if (!result.error) {
      print_out(diff_view({source.label, target.label, key_choice(spec, key)}, result, wants_colour()));
    }
    if (arguments.format != Format::text && !result.error && spec.primary_key.empty())
      complain("key: " + key_choice(spec, key));
    if (const std::string hint = hint_of(spec, result); !hint.empty()) complain(hint);
  };
  run_batch({.connections = {source.connection, target.connection},
             .comparisons = {{.spec = spec_of(source, target, arguments)}}},
            report, [&](RunnerJob& job) { job.route.opener = opener; });
  return code;
}

}  // namespace driftd
