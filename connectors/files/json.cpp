#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>

#include "connectors/files/layout.h"

namespace driftd::files {
namespace {

constexpr std::size_t kMostFields = 2000;

// DuckDB rounds a number with a fraction to a double, unless it overflows one: then it keeps the spelling. So each
// fraction is given this exponent before a record is parsed, and loses it again in the cell. Text that merely looks
// like a fraction, inside a string, makes the same round trip. An exponent that was there is kept in it, as a digit.
// The same goes for a long whole number before an exponent.
constexpr std::string_view kHugeExponent = "e7305918264073519846";
constexpr std::array<std::string_view, 6> kExponentStarts{"e-", "e+", "e", "E-", "E+", "E"};

// Between two spellings of the marked start of an exponent: as written, and as a number can hold it.
std::string respelt(std::string text, bool encode) {
  for (std::size_t index = 0; index < kExponentStarts.size(); ++index) {
    const std::string written = fmt::format("{}{}", kHugeExponent, kExponentStarts[index]);
    const std::string coded = fmt::format("{}{}{}", kHugeExponent, index, kHugeExponent.substr(1));
    text = fmt::format("replace({}, '{}', '{}')", text, encode ? written : coded, encode ? coded : written);
  }
  return text;
}

std::string marked(const std::string& text) {
  return respelt(fmt::format(R"(regexp_replace({}, '(\.\d+)|(\d{{16}})([eE])', '\1\2{}\3', 'g'))", text, kHugeExponent),
                 true);
}

std::string unmarked(const std::string& text) {
  return fmt::format("CASE WHEN contains({0}, '{1}') THEN replace({2}, '{1}', '') ELSE {0} END", text, kHugeExponent,
                     respelt(text, false));
}

std::string pointer_to(std::string field) {
  boost::algorithm::replace_all(field, "~", "~0");
  boost::algorithm::replace_all(field, "/", "~1");
  const std::string pointer = quoted_with('\'', "/" + field);
  return marked(pointer);
}

// Told that the records are lines, DuckDB would refuse a byte order mark.
std::string reader_of(const Access& access, const Files& files) {
  return fmt::format("read_json_objects({}, format = 'auto', hive_partitioning = false)",
                     list_literal(access.storage, files));
}

constexpr std::string_view kIsFaulty = "(NOT starts_with(json, '{') OR len(fields) <> list_unique(fields))";

[[noreturn]] void refuse_record(const Access& access, const File& file) {
  const TextRows found =
      access.fetch(fmt::format("SELECT ordinality, starts_with(json, '{{') FROM (SELECT *, json_keys(json) AS fields "
                               "FROM {} WITH ORDINALITY) WHERE {} ORDER BY 1 LIMIT 1",
                               reader_of(access, {file}), kIsFaulty));
  access.fail(ErrorKind::query, fmt::format("{}, record {}: it {}", file.path, found.at(0).at(0),
                                            found[0].at(1) == "1" ? "has a field twice" : "is not a JSON object"));
}

// Every record is asked, since any one may bring a new field.
std::vector<std::string> fields_of(const Access& access, const Files& files) {
  const std::string shapes = fmt::format(
      "SELECT DISTINCT fields, CASE WHEN {} THEN file_index END AS faulty FROM (SELECT json, json_keys(json) AS "
      "fields, "
      "file_index FROM {})",
      kIsFaulty, reader_of(access, files));
  const TextRows rows =
      access.fetch(fmt::format("SELECT DISTINCT * FROM (SELECT unnest(if(faulty IS NULL, fields, [''])), faulty FROM "
                               "({})) ORDER BY 2 NULLS LAST, 1 LIMIT {}",
                               shapes, kMostFields + 1));
  if (!rows.empty() && !rows[0][1].empty()) refuse_record(access, files.at(std::stoul(rows[0][1])));
  if (rows.size() > kMostFields)
    access.fail(ErrorKind::schema,
                fmt::format("the records of {} have over {} different fields", files.front().name, kMostFields));
  std::vector<std::string> fields;
  for (const auto& row : rows) {
    if (row[0].empty()) continue;
    if (has_name(fields, row[0]))
      access.fail(ErrorKind::schema, fmt::format("the records of {} spell the field '{}' in two letter cases",
                                                 files.front().name, row[0]));
    fields.push_back(row[0]);
  }
  return fields;
}

}  // namespace

Layout lay_out_json(const Access& access, const Files& files) {
  const std::vector<std::string> fields = fields_of(access, files);
  if (fields.empty()) return {};
  Layout layout{.omits_nulls = true};
  std::vector<std::string> pointers;
  std::vector<std::string> cells;
  for (const std::string& field : fields) {
    pointers.push_back(pointer_to(field));
    Column& column = layout.columns.emplace_back(text_column(field));
    column.json_field = true;
    column.json_expression = quoted_name(fmt::format("driftd json {}", pointers.size()));
    cells.push_back(fmt::format("{} AS {}", unmarked(fmt::format("texts[{}]", pointers.size())), column.expression));
    cells.push_back(fmt::format("{} AS {}", unmarked(fmt::format("nullif(documents[{}], 'null')", pointers.size())),
                                column.json_expression));
  }
  const Partitions partitions(files, fields);
  for (const std::string& name : partitions.names) layout.columns.push_back(text_column(name));
  layout.select = fmt::format(
      "SELECT {0}{1} FROM (SELECT json_extract_string(record, [{2}]) AS texts, CAST(json_extract(record, [{2}]) AS "
      "VARCHAR[]) "
      "AS documents, file_index FROM (SELECT {3} AS record, file_index FROM {4}))",
      fmt::join(cells, ", "), partitions.select_list, fmt::join(pointers, ", "), marked("json"),
      reader_of(access, files));
  return layout;
}

}  // namespace driftd::files
