#include "config/shaping.h"

#include <fmt/core.h>

#include <map>
#include <string>

#include "config/text.h"

namespace driftd::config {
namespace {

void require_column_name(const Value& member) {
  if (member.key().empty() || !is_utf8(member.key())) member.fail("a column's name must be UTF-8 text, and not empty");
}

std::map<std::string, std::string> read_texts_by_column(const Value& value) {
  std::map<std::string, std::string> texts;
  for (const Value& member : value.members()) {
    require_column_name(member);
    texts[member.key()] = member.text();
  }
  return texts;
}

double read_absolute(const Value& value) {
  const auto amount = parse_decimal(trimmed(value.text()));
  if (!amount || *amount < 0) value.fail_expecting("a number that is not negative, such as 0.01");
  return *amount;
}

Tolerance read_tolerance(const Value& value) {
  if (!value.is(Node::Kind::mapping))
    value.fail_expecting("rules such as { absolute: 0.01 }, { time: 2s } or { ignore_case: true }");
  Section section(value);
  Tolerance tolerance;
  if (const auto v = section.find("absolute")) tolerance.absolute = read_absolute(*v);
  if (const auto v = section.find("relative"); v && !v->is_blank()) tolerance.relative = v->share();
  if (const auto v = section.find("time")) tolerance.time = v->duration();
  if (const auto v = section.find("ignore_case")) tolerance.ignore_case = v->boolean();
  if (const auto v = section.find("trim")) tolerance.trim = v->boolean();
  if (const auto v = section.find("empty_is_null")) tolerance.empty_is_null = v->boolean();
  section.refuse_unknown_keys();
  return tolerance;
}

Preset read_preset(const Value& value) {
  return value.choice<Preset>({{"auto", Preset::automatic},
                               {"none", Preset::none},
                               {"fivetran", Preset::fivetran},
                               {"airbyte", Preset::airbyte},
                               {"debezium", Preset::debezium},
                               {"peerdb", Preset::peerdb},
                               {"stitch", Preset::stitch}});
}

void choose_one(Section& section, const char* table_key, std::string& table, const char* query_key,
                std::string& query) {
  if (query.empty()) static_cast<void>(section.require(table_key));
  if (table.empty() || query.empty()) return;
  if (section.inherited(table_key) == section.inherited(query_key))
    section.require(query_key).fail(fmt::format("set either {} or {}, not both", table_key, query_key));
  (section.inherited(table_key) ? table : query).clear();
}

}  // namespace

void read_shaping(Section& section, ComparisonSpec& spec) {
  if (const auto v = section.find("column_map")) spec.column_map = read_texts_by_column(*v);
  if (const auto v = section.find("where")) spec.where = v->text();
  if (const auto v = section.find("source_where")) spec.source_shape.where = v->text();
  if (const auto v = section.find("target_where")) spec.target_shape.where = v->text();
  if (const auto v = section.find("source_query")) spec.source_shape.query = v->text();
  if (const auto v = section.find("target_query")) spec.target_shape.query = v->text();
  if (const auto v = section.find("source_expressions")) spec.source_shape.expressions = read_texts_by_column(*v);
  if (const auto v = section.find("target_expressions")) spec.target_shape.expressions = read_texts_by_column(*v);
  if (const auto v = section.find("preset")) spec.preset = read_preset(*v);
  if (const auto v = section.find("soft_delete")) spec.soft_delete = v->text();
  if (const auto v = section.find("tolerance")) {
    for (const Value& member : v->members()) {
      require_column_name(member);
      spec.tolerance[member.key()] = read_tolerance(member);
    }
  }
}

void require_table_or_query(Section& section, ComparisonSpec& spec) {
  choose_one(section, "source_table", spec.source_table, "source_query", spec.source_shape.query);
  choose_one(section, "target_table", spec.target_table, "target_query", spec.target_shape.query);
}

}  // namespace driftd::config
