#include "connectors/trino/columns.h"

#include <fmt/format.h>

#include <map>

#include "connectors/trino/spelling.h"
#include "core/values/number.h"

namespace driftd::trino {
namespace {

constexpr std::string_view kArray = "array(";

Kind kind_of(const std::string& base) {
  static const std::map<std::string, Kind, std::less<>> kinds{
      {"boolean", Kind::boolean}, {"tinyint", Kind::integer}, {"smallint", Kind::integer},
      {"integer", Kind::integer}, {"bigint", Kind::integer},  {"decimal", Kind::decimal},
      {"real", Kind::float32},    {"double", Kind::float64},  {"varchar", Kind::text},
      {"char", Kind::text},       {"uuid", Kind::uuid},       {"varbinary", Kind::bytes},
      {"date", Kind::date},       {"time", Kind::time},       {"timestamp", Kind::timestamp},
      {"json", Kind::json},       {"row", Kind::json},        {"map", Kind::json},
  };
  const auto found = kinds.find(base);
  return found != kinds.end() ? found->second : Kind::unknown;
}

// Whether some row within the type has a field without a name, as in row(integer, varchar(3)).
bool has_unnamed_field(std::string_view type) {
  std::vector<bool> in_row;
  for (std::size_t at = 0; at < type.size(); ++at) {
    if (type[at] == '(') in_row.push_back(type.substr(0, at).ends_with("row"));
    if (type[at] == ')' && !in_row.empty()) in_row.pop_back();
    if ((type[at] != '(' && type[at] != ',') || in_row.empty() || !in_row.back()) continue;
    const auto field = type.substr(std::min(type.find_first_not_of(' ', at + 1), type.size()));
    if (field.substr(std::min(field.find_first_of(" (),"), field.size()), 1) != " ") return true;
  }
  return false;
}

Column scalar_of(const std::string& value, const std::string& type) {
  const std::string base = type.substr(0, type.find_first_of("( "));
  Column column{.type = type, .expression = value, .expression_type = type, .kind = kind_of(base)};
  const auto read_as = [&](const std::string& other, std::string_view format) {
    column.expression = fmt::format(fmt::runtime(format), value);
    column.expression_type = other;
  };
  if (column.kind == Kind::time || column.kind == Kind::timestamp) {
    const auto digits = parse_integer(type.substr(base.size() + 1, type.find(')') - base.size() - 1));
    column.zoned = type.ends_with("with time zone");
    column.rounds = column.kind == Kind::timestamp;
    column.fraction_digits = static_cast<int>(digits.value_or(3));
    if (*column.fraction_digits <= kMaxFractionDigits) return column;
    // Picoseconds would be lost in any other form than text.
    return {
        .type = type, .expression = fmt::format("CAST({} AS varchar)", in_utc(column)), .expression_type = "varchar"};
  }
  column.padded = base == "char";
  column.own_spelling = column.kind == Kind::json;
  column.bounded = column.kind == Kind::decimal;
  column.indexed = column.kind == Kind::integer;  // The statistics of files and the keys of databases serve as well.
  if (column.kind == Kind::boolean) read_as("integer", "CAST({} AS integer)");
  if (column.kind == Kind::float32) read_as("double", "CAST({} AS double)");
  if (column.kind == Kind::json) read_as("varchar", "json_format(CAST({} AS json))");
  if (column.kind == Kind::unknown) read_as("varchar", "CAST({} AS varchar)");
  // Its fields would all have one name in JSON, where only the last counts. So its text must not read as JSON.
  if (has_unnamed_field(type)) {
    column.kind = Kind::unknown;
    read_as("varchar", "('row ' || json_format(CAST({} AS json)))");
  }
  if (column.padded) read_as("varchar", "rtrim(CAST({} AS varchar), ' ')");
  return column;
}

std::string element_text(const Column& element) {
  if (element.kind == Kind::bytes) return fmt::format(R"(('\x' || {}))", hex_of(element.expression));
  const Rule rule{.form = element.kind == Kind::float32 ? Form::float32 : Form::text};
  return value_text({element, rule});
}

// An array is spelt as PostgreSQL spells it, which is also how it is hashed. An element is quoted where it could be
// taken for NULL or for the array's own marks.
Column nested_of(const std::string& value, const std::string& type, int depth) {
  if (!type.starts_with(kArray)) return scalar_of(value, type);
  const std::string name = fmt::format("element_{}", depth);
  Column column = nested_of(name, type.substr(kArray.size(), type.size() - kArray.size() - 1), depth + 1);
  const std::string element = column.array
                                  ? column.expression
                                  : fmt::format(R"(IF(regexp_like({0}, '\A(?i:null)?\z|[\x09-\x0d {{}},"\\]'), )"
                                                R"('"' || replace(replace({0}, '\', '\\'), '"', '\"') || '"', {0}))",
                                                element_text(column));
  column.expression =
      fmt::format("('{{' || array_join(transform({}, {} -> {}), ',', 'NULL') || '}}')", value, name, element);
  column.expression_type = "varchar";
  column.array = true;
  column.indexed = false;
  return column;
}

}  // namespace

Column column_of(const std::string& name, const std::string& type) {
  Column column = nested_of(quoted_name(name), type, 0);
  column.name = name;
  column.type = type;
  return column;
}

std::vector<ProbeType> probe_types() {
  std::vector<ProbeType> types;
  const auto add = [&](const std::string& type, const std::string& text = "{}", std::vector<std::string> own = {}) {
    types.push_back(
        {column_of(fmt::format("c{}", types.size()), type), fmt::format("CAST({} AS {})", text, type), std::move(own)});
  };
  for (const char* type : {"bigint", "boolean", "decimal(30,9)", "real", "varchar", "char(40)", "uuid", "date",
                           "time(9)", "time(9) with time zone", "timestamp(9)"}) {
    add(type);
  }
  add("double", "{}", {"NaN", "-0"});
  add("varbinary", "from_hex({})");
  add("timestamp(9) with time zone", "{}", {"2024-07-01 01:02:03 America/New_York"});
  add("json", "json_parse({})", {R"({"a":1})", R"({"a":"1"})", "null"});
  add("array(varchar)", "json_parse({})", {R"(["a,b"])", R"(["a","b"])", R"(["NULL"])", "[null]", R"([""])", "[]"});
  return types;
}

}  // namespace driftd::trino
