#include "connectors/duckdb/document.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "connectors/sql/dialect.h"
#include "core/values/text.h"

// DuckDB's to_json rounds the fractions in a JSON field, spells a VARIANT as text, and gives all the fields of an
// unnamed struct one name. So a document that holds any of these is put together here.
namespace driftd::duckdb {
namespace {

// NOLINTBEGIN(misc-no-recursion): DuckDB bounds the nesting of a type.

// The parts between separators that are outside quotes and parentheses.
std::vector<std::string_view> split_outside(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  int depth = 0;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote != 0) {
      if (c == quote) quote = 0;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if (c == '(' || c == ')') {
      depth += c == '(' ? 1 : -1;
    } else if (c == separator && depth == 0) {
      parts.push_back(trimmed(text.substr(start, at - start)));
      start = at + 1;
    }
  }
  parts.push_back(trimmed(text.substr(start)));
  return parts;
}

struct Member {
  std::string name;  // Empty in a map and in an unnamed struct.
  std::string_view type;
};

// Of a STRUCT, MAP or UNION. Any other type has none.
std::vector<Member> members_of(std::string_view type) {
  if (!consume(type, "STRUCT(") && !consume(type, "MAP(") && !consume(type, "UNION(")) return {};
  type.remove_suffix(1);
  std::vector<Member> members;
  for (const std::string_view member : split_outside(type, ',')) {
    const auto words = split_outside(member, ' ');
    if (words.size() == 1 || words[1] == "WITH") {
      members.push_back({.type = member});
    } else {
      members.push_back({readings_of(std::string(words[0])).front().front(), member.substr(words[0].size() + 1)});
    }
  }
  return members;
}

std::string_view element_of(std::string_view list) { return list.substr(0, list.rfind('[')); }

bool suits_to_json(std::string_view type) {
  if (type.ends_with(']')) return suits_to_json(element_of(type));
  return type != "JSON" && type != "VARIANT" && std::ranges::all_of(members_of(type), [&](const Member& member) {
           return suits_to_json(member.type) && (!member.name.empty() || type.starts_with("MAP("));
         });
}

std::string part_of(const std::string& value, std::string_view type, int depth) {
  return fmt::format("coalesce({}, 'null')", document_of(value, type, depth + 1));
}

std::string named(const std::string& name, const std::string& part) {
  return fmt::format("CAST(to_json(CAST({} AS VARCHAR)) AS VARCHAR) || ':' || {}", name, part);
}

// `item` is an expression of `each`.
std::string joined(const std::string& list, const std::string& each, const std::string& item) {
  return fmt::format("array_to_string(list_transform({}, lambda {}: {}), ',')", list, each, item);
}

// What stands between a document's brackets.
std::string inside_of(const std::string& value, std::string_view type, int depth) {
  const std::string each = fmt::format("driftd_part_{}", depth);
  if (type.ends_with(']')) return joined(value, each, part_of(each, element_of(type), depth));
  const std::vector<Member> members = members_of(type);
  const auto field = [](const std::string& of, std::size_t number) {
    return fmt::format("struct_extract_at({}, {})", of, number);
  };
  if (type.starts_with("MAP(")) {
    return joined(fmt::format("map_entries({})", value), each,
                  named(field(each, 1), part_of(field(each, 2), members.at(1).type, depth)));
  }
  const bool tagged = type.starts_with("UNION(");
  std::vector<std::string> items;
  for (const Member& member : members) {
    const std::string name = quoted_with('\'', member.name);
    const std::string part =
        part_of(tagged ? fmt::format("union_extract({}, {})", value, name) : field(value, items.size() + 1),
                member.type, depth);
    const std::string item = member.name.empty() ? part : named(name, part);
    items.push_back(tagged ? fmt::format("if(union_tag({}) = {}, {}, NULL)", value, name, item) : item);
  }
  return fmt::format("concat_ws(',', {})", fmt::join(items, ", "));
}

}  // namespace

std::string document_of(const std::string& value, std::string_view type, int depth) {
  if (type == "JSON") return fmt::format("CAST({} AS VARCHAR)", value);
  if (suits_to_json(type)) return fmt::format("CAST(to_json({}) AS VARCHAR)", value);
  if (type == "VARIANT") return fmt::format("if({0} IS NULL, NULL, CAST(CAST({0} AS JSON) AS VARCHAR))", value);
  const bool array = type.ends_with(']') || (type.starts_with("STRUCT(") && members_of(type).front().name.empty());
  return fmt::format("if({} IS NULL, NULL, '{}' || {} || '{}')", value, array ? '[' : '{',
                     inside_of(value, type, depth), array ? ']' : '}');
}

// NOLINTEND(misc-no-recursion)

}  // namespace driftd::duckdb
