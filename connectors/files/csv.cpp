#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/split.hpp>
#include <map>

#include "connectors/files/csv_header.h"
#include "connectors/files/layout.h"

namespace driftd::files {
namespace {

constexpr std::size_t kLinesPeeked = 50;
constexpr int kLongestRow = 16'000'000;

// Files that are read alike.
struct Group {
  std::vector<std::string> names;  // Of their cells. One without a name is not read.
  Files files;
};

class CsvLayout {
 public:
  explicit CsvLayout(const Access& access) : access_(access), spec_(access.endpoint.spec()) {
    if (const std::string delimiter = setting(spec_, "delimiter"); !delimiter.empty()) hints_.delimiter = delimiter[0];
    const std::string quote = setting(spec_, "quote", "\"");
    hints_.quote = quote.empty() ? std::nullopt : std::optional(quote[0]);
    if (const std::string lines = setting(spec_, "skip_lines"); !lines.empty())
      hints_.skipped_lines = std::stoul(lines);
    if (const std::string names = setting(spec_, "column_names"); !names.empty())
      boost::algorithm::split(given_names_, names, [](char c) { return c == '\n'; });
  }

  void add(const File& file) {
    CsvHeader header = header_of(file);
    if (header.names.empty()) return;
    if (!given_names_.empty()) header.names = given_names_;
    require_fitting_names(file, header.names);
    const std::string options = options_of(header);
    require_well_formed(file, header, options);
    Group& group = groups_[{options, header.names}];
    group.names = header.names;
    group.files.push_back(file);
  }

  Layout finish() && {
    Layout layout;
    std::vector<std::string> selects;
    std::vector<std::string> all_names = names_;
    for (const std::string& name : names_) {
      Column& column = layout.columns.emplace_back(text_column(name));
      if (!spec_.settings.contains("null_text"))
        column.filled_expression = fmt::format("coalesce({}, '')", column.expression);
    }
    for (const auto& [key, group] : groups_) {
      const Partitions partitions(group.files, group.names);
      for (const std::string& name : partitions.names) {
        if (has_name(all_names, name)) continue;
        all_names.push_back(name);
        layout.columns.push_back(text_column(name));
      }
      selects.push_back(select_of(group, key.first, partitions));
    }
    layout.select = fmt::to_string(fmt::join(selects, " UNION ALL BY NAME "));
    return layout;
  }

 private:
  // One thread reads a file unless asked otherwise, since several must guess where a row starts.
  [[nodiscard]] std::string reader(const Files& files, const std::string& options, bool parallel = false) const {
    return fmt::format(
        "read_csv({}, auto_detect = false, hive_partitioning = false, parallel = {}, max_line_size = {}, buffer_size = "
        "{}, encoding = {}, {})",
        list_literal(access_.storage, files), parallel, kLongestRow, 2 * kLongestRow,
        quoted_with('\'', setting(spec_, "encoding", "utf-8")), options);
  }

  // DuckDB passes over two faults. A quote that is open at the end is an error only when one file is read in parallel.
  // And it takes the first line break for the file's kind, even inside quotes, and then finds no row.
  void require_well_formed(const File& file, const CsvHeader& header, const std::string& options) const {
    const TextRows rows = access_.fetch("SELECT count(*) FROM " + reader({file}, options, true));
    if (!header.has_rows || rows.at(0).at(0) != "0") return;
    access_.fail(ErrorKind::query,
                 fmt::format("{}, line {}: a cell holds a line break of another kind than the file's own; remove it",
                             file.path, header.skipped_lines + 1));
  }

  [[nodiscard]] CsvHeader header_of(const File& file) const {
    const std::string whole_lines =
        "header = false, columns = {line: 'VARCHAR'}, delim = '', quote = '', escape = '', strict_mode = false";
    std::vector<std::string> lines;
    for (auto& row : access_.fetch(fmt::format("SELECT line FROM {} LIMIT {}", reader({file}, whole_lines),
                                               hints_.skipped_lines.value_or(0) + kLinesPeeked))) {
      lines.push_back(std::move(row[0]));
    }
    CsvHints hints = hints_;
    if (!given_names_.empty()) hints.skipped_lines = hints.skipped_lines.value_or(0);
    CsvHeader header = find_header(lines, hints);
    if (header.names.size() <= 1 && !hints.delimiter && extension_of(file) == ".tsv") header.delimiter = '\t';
    if (header.ambiguous)
      access_.fail(ErrorKind::schema, fmt::format("{}, line {}: more than one delimiter fits; set `delimiter`",
                                                  file.path, header.skipped_lines + 1));
    return header;
  }

  // Parts may order their columns as they like, and later ones may have more. Anything else is another table's file,
  // or one without a header.
  void require_fitting_names(const File& file, const std::vector<std::string>& header) {
    std::vector<std::string> names;
    for (const std::string& name : header) {
      if (has_name(names, name))
        access_.fail(ErrorKind::schema, fmt::format("{}: the header names the column '{}' twice", file.path, name));
      if (!name.empty()) names.push_back(name);
    }
    const std::size_t known = names_.size();
    for (const std::string& name : names) {
      if (!has_name(names_, name)) names_.push_back(name);
    }
    const std::size_t shared = names.size() - (names_.size() - known);
    if (shared * 2 < std::min(known, names.size()) + (known > 0 ? 1 : 0)) {
      access_.fail(ErrorKind::schema,
                   fmt::format("{}: its first line is not a header like those of the other files", file.path));
    }
  }

  [[nodiscard]] std::string options_of(const CsvHeader& header) const {
    std::vector<std::string> columns;
    columns.reserve(header.names.size());
    for (std::size_t index = 0; index < header.names.size(); ++index)
      columns.push_back(fmt::format("c{}: 'VARCHAR'", index));
    const std::string quote = setting(spec_, "quote", "\"");
    return fmt::format(
        "columns = {{{}}}, header = {}, skip = {}, delim = {}, quote = {}, escape = {}, nullstr = {}, "
        "allow_quoted_nulls = false, "
        "strict_mode = true, null_padding = false, ignore_errors = false",
        fmt::join(columns, ", "), given_names_.empty(), header.skipped_lines,
        quoted_with('\'', header.delimiter + std::string(header.spaced ? " " : "")), quoted_with('\'', quote),
        quoted_with('\'', setting(spec_, "escape", quote)), quoted_with('\'', setting(spec_, "null_text")));
  }

  [[nodiscard]] std::string select_of(const Group& group, const std::string& options,
                                      const Partitions& partitions) const {
    std::vector<std::string> cells;
    std::vector<std::string> named;
    for (std::size_t index = 0; index < group.names.size(); ++index) {
      cells.push_back(fmt::format("c{}", index));
      if (!group.names[index].empty()) named.push_back(cells.back() + " AS " + quoted_name(group.names[index]));
    }
    // Spreadsheets save rows that were only ever formatted. Under a partition's folder, such a row still has values.
    const bool keeps_empty =
        setting(spec_, "empty_rows") == "keep" || spec_.settings.contains("null_text") || !partitions.names.empty();
    return fmt::format("SELECT {}{} FROM {}{}", fmt::join(named, ", "), partitions.select_list,
                       reader(group.files, options),
                       keeps_empty ? "" : fmt::format(" WHERE coalesce({}) IS NOT NULL", fmt::join(cells, ", ")));
  }

  const Access& access_;
  const ConnectionSpec& spec_;
  CsvHints hints_;
  std::vector<std::string> given_names_;  // For files without a header.
  std::vector<std::string> names_;        // Of all files.
  std::map<std::pair<std::string, std::vector<std::string>>, Group> groups_;
};

}  // namespace

Layout lay_out_csv(const Access& access, const Files& files) {
  CsvLayout layout(access);
  for (const File& file : files) layout.add(file);
  return std::move(layout).finish();
}

}  // namespace driftd::files
