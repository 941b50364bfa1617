#include "daemon/explore/validate.h"

#include <fmt/format.h>

#include <algorithm>

#include "config/checks.h"
#include "config/text.h"
#include "core/inspect/rule_list.h"
#include "core/inspect/validation.h"
#include "daemon/explore/lone_table.h"
#include "daemon/report/output.h"
#include "daemon/report/text.h"

namespace driftd {
namespace {

using RuleKind = CheckRule::Kind;
using Type = TableColumn::Type;

std::optional<std::string> if_set(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional<std::string>(text);
}

void add_column_rules(RuleKind kind, const std::vector<std::string>& lists, std::vector<CheckRule>& rules) {
  for (const std::string& list : lists) {
    CheckRule& rule = rules.emplace_back(CheckRule{.kind = kind});
    for (const std::string_view name : config::split(list, ",")) rule.columns.emplace_back(config::trimmed(name));
  }
}

// The two bounds of a column make one rule.
void add_bounds(const std::vector<std::string>& settings, std::optional<std::string> CheckRule::* end,
                std::vector<CheckRule>& rules) {
  for (const std::string& setting : settings) {
    const auto [name, written] = config::cut(setting, '=');
    const auto value = if_set(config::trimmed(written.value_or("")));
    if (!value) throw Error(ErrorKind::config, fmt::format("a bound is written COLUMN=VALUE, not '{}'", setting));
    const CheckRule bounds{.kind = RuleKind::value_bounds, .columns = {std::string(config::trimmed(name))}};
    const auto open = std::ranges::find_if(rules, [&](const CheckRule& rule) {
      return rule.kind == bounds.kind && rule.columns == bounds.columns && !(rule.*end);
    });
    (open != rules.end() ? *open : rules.emplace_back(bounds)).*end = value;
  }
}

std::vector<CheckRule> rules_of(const ValidateArguments& arguments) {
  std::vector<CheckRule> rules;
  if (!arguments.min_rows.empty() || !arguments.max_rows.empty())
    rules.push_back(
        {.kind = RuleKind::row_count, .min = if_set(arguments.min_rows), .max = if_set(arguments.max_rows)});
  add_column_rules(RuleKind::column_exists, arguments.column_exists, rules);
  add_column_rules(RuleKind::not_null, arguments.not_null, rules);
  add_column_rules(RuleKind::unique, arguments.unique, rules);
  add_bounds(arguments.min, &CheckRule::min, rules);
  add_bounds(arguments.max, &CheckRule::max, rules);
  for (const std::string& condition : arguments.count_where)
    rules.push_back({.kind = RuleKind::count_where, .where = condition});
  if (!arguments.rules_file.empty())
    std::ranges::move(config::load_rules(arguments.rules_file), std::back_inserter(rules));
  if (rules.empty())
    throw Error(ErrorKind::config, "no rule is given: add one such as --min-rows 1 or --unique id, or --rules FILE");
  name_rules(rules);
  for (const CheckRule& rule : rules) {
    if (const std::string fault = fault_of(rule); !fault.empty())
      throw Error(ErrorKind::config, fmt::format("{}: {}", rule.name, fault));
  }
  return rules;
}

Table outcomes_table(const std::vector<RuleOutcome>& outcomes, Format format) {
  const bool for_program = format == Format::json || format == Format::csv;
  Table table = for_program ? Table{{{"name"}, {"passed", Type::boolean}, {"rows", Type::number}, {"detail"}}}
                            : Table{{{"result", Type::phrase}, {"rule"}, {"detail", Type::phrase}}};
  for (const RuleOutcome& outcome : outcomes) {
    table.rows.push_back(for_program ? TableRow{outcome.name, fmt::to_string(outcome.passed),
                                                std::to_string(outcome.rows), outcome.detail}
                                     : TableRow{outcome.passed ? "pass" : "FAIL", outcome.name, outcome.detail});
  }
  return table;
}

}  // namespace

ExitCode validate_table(const Location& location, const ValidateArguments& arguments) {
  const std::vector<CheckRule> rules = rules_of(arguments);
  std::vector<RuleOutcome> outcomes;
  work_on(location, [&](const std::shared_ptr<Endpoint>& endpoint, const std::stop_token& stop) {
    LoneTable lone(endpoint, location.table, arguments.where, stop);
    Validation validation(lone.reader, lone.plan, rules);
    while (!validation.done()) validation.scan(stop);
    outcomes = validation.outcomes();
  });
  print_out(render_table(outcomes_table(outcomes, arguments.format), arguments.format));
  const auto passed = static_cast<std::size_t>(std::ranges::count_if(outcomes, &RuleOutcome::passed));
  if (arguments.format == Format::text)
    print_out(fmt::format("\n{} of {} passed\n", passed, counted(rules.size(), "rule")));
  return passed == rules.size() ? ExitCode::ok : ExitCode::drift;
}

}  // namespace driftd
