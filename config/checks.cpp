#include "config/checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "config/text.h"
#include "core/inspect/rule_list.h"

namespace driftd::config {
namespace {

using RuleKind = CheckRule::Kind;

std::optional<StatisticsSpec> read_statistics(const Value& value) {
  StatisticsSpec statistics;
  if (!value.is(Node::Kind::mapping)) return value.boolean() ? std::optional(statistics) : std::nullopt;
  Section section(value);
  if (const auto v = section.find("threshold")) {
    statistics.shift_threshold = parse_decimal(trimmed(v->text())).value_or(-1);
    if (statistics.shift_threshold < 0) v->fail_expecting("a number that is not negative, such as 0.15");
  }
  section.refuse_unknown_keys();
  return statistics;
}

std::string read_name(const Value& value) {
  std::string name = value.text();
  if (!is_utf8(name)) value.fail("a name must be UTF-8 text");
  return name;
}

void read_subject(Section& section, CheckRule& rule) {
  if (rule.kind == RuleKind::count_where) {
    rule.where = section.require("where").text();
  } else if (rule.kind != RuleKind::row_count) {
    const auto several = section.find_unless("columns", "column");
    for (const Value& item : (several ? *several : section.require("column")).items())
      rule.columns.push_back(read_name(item));
  }
}

void read_bounds(Section& section, CheckRule& rule) {
  const bool counts = rule.kind == RuleKind::row_count || rule.kind == RuleKind::count_where;
  if (!counts && rule.kind != RuleKind::value_bounds) return;
  for (const auto& [key, bound] : {std::pair("min", &rule.min), std::pair("max", &rule.max)}) {
    const auto value = section.find(key);
    if (!value) continue;
    std::string& text = bound->emplace(value->text());
    if (value->node().plain && parse_decimal(text)) std::erase(text, '_');
  }
}

CheckRule read_rule(const Value& value) {
  using On = CheckRule::On;
  if (!value.is(Node::Kind::mapping)) value.fail_expecting("a rule such as { kind: not_null, column: email }");
  Section section(value);
  CheckRule rule{.kind = static_cast<RuleKind>(section.require("kind").one_of(kRuleKindNames))};
  if (const auto v = section.find("name")) rule.name = read_name(*v);
  if (const auto v = section.find("side"))
    rule.on = v->choice<On>({{"target", On::target}, {"source", On::source}, {"both", On::both}});
  read_bounds(section, rule);
  read_subject(section, rule);
  section.refuse_unknown_keys();
  if (const std::string fault = fault_of(rule); !fault.empty()) value.fail(fault);
  return rule;
}

std::vector<CheckRule> read_rules(const Value& list) {
  std::vector<CheckRule> rules;
  std::set<std::string> names;
  for (const Value& item : list.items()) {
    const std::string& name = rules.emplace_back(read_rule(item)).name;
    if (!name.empty() && !names.insert(name).second) item.fail(fmt::format("duplicate check name {}", in_quotes(name)));
  }
  name_rules(rules);
  return rules;
}

}  // namespace

void read_checks(Section& section, ComparisonSpec& spec) {
  if (const auto v = section.find("statistics")) spec.statistics = read_statistics(*v);
  if (const auto v = section.find("checks")) spec.checks = read_rules(*v);
}

std::vector<CheckRule> load_rules(const std::filesystem::path& file) {
  const Value root(file, read_document(file));
  if (root.is(Node::Kind::list)) return read_rules(root);
  Section section(root);
  const Value list = section.require("checks");
  section.refuse_unknown_keys();
  return read_rules(list);
}

}  // namespace driftd::config
