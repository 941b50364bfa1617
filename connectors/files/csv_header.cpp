#include "connectors/files/csv_header.h"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>

namespace driftd::files {
namespace {

constexpr std::string_view kDelimiters = ",;\t|";
constexpr std::size_t kMostTitleLines = 12;

struct Record {
  std::size_t line = 0;
  std::size_t next_line = 0;
  std::vector<std::string> cells{""};
  std::size_t spaced_delimiters = 0;  // Those that a space follows.
  bool closed = true;                 // Else it runs past the lines at hand.

  [[nodiscard]] std::size_t filled() const {
    return cells.size() - static_cast<std::size_t>(std::ranges::count(cells, ""));
  }
};

Record record_at(std::span<const std::string> lines, std::size_t line, char delimiter, std::optional<char> quote) {
  Record record{.line = line, .next_line = line};
  while (record.next_line < lines.size() && (record.next_line == line || !record.closed)) {
    if (!record.closed) record.cells.back() += '\n';
    bool after_quote = false;
    bool after_delimiter = false;
    for (const char c : lines[record.next_line++]) {
      std::string& cell = record.cells.back();
      const bool toggles = c == quote && (!record.closed || after_quote || cell.empty() || cell == " ");
      record.spaced_delimiters += after_delimiter && c == ' ' ? 1 : 0;
      after_delimiter = c == delimiter && record.closed;
      if (toggles) {
        if (after_quote) cell += c;
        record.closed = !record.closed;
      } else if (after_delimiter) {
        record.cells.emplace_back();
      } else {
        cell += c;
      }
      after_quote = toggles && record.closed;
    }
  }
  for (std::string& cell : record.cells) boost::algorithm::trim(cell);
  return record;
}

// A header as one delimiter reads it.
struct Reading {
  char delimiter = ',';
  Record header;
  bool fits = false;  // The first row has as many cells, or there is none.

  // A header higher up is likelier than a row that happens to split.
  [[nodiscard]] auto rank() const {
    return std::tuple(header.filled() > 1, -static_cast<std::ptrdiff_t>(header.line), fits, header.filled());
  }
};

Reading read_with(std::span<const std::string> lines, char delimiter, const CsvHints& hints) {
  const auto filled_from = [&](std::size_t line) {
    Record record = record_at(lines, line, delimiter, hints.quote);
    while (record.filled() == 0 && record.next_line < lines.size())
      record = record_at(lines, record.next_line, delimiter, hints.quote);
    return record;
  };
  const auto reading_of = [&](const Record& header) {
    const Record row = filled_from(header.next_line);
    return Reading{delimiter, header, row.filled() == 0 || !row.closed || row.cells.size() == header.cells.size()};
  };
  const Record first = filled_from(hints.skipped_lines.value_or(0));
  if (hints.skipped_lines) return reading_of(first);
  for (Record record = first; record.filled() > 0 && record.line < kMostTitleLines;) {
    const Record next = filled_from(record.next_line);
    const bool set_apart = next.line > record.next_line && next.filled() > record.filled();
    const bool title = (record.filled() == 1 && !record.cells.front().empty()) || set_apart;
    if (!title) return record.line == first.line || reading_of(record).fits ? reading_of(record) : reading_of(first);
    record = next;
  }
  return reading_of(first);
}

}  // namespace

CsvHeader find_header(std::span<const std::string> lines, const CsvHints& hints) {
  CsvHints known = hints;
  // Excel's own hint.
  if (!lines.empty() && lines[0].starts_with("sep=") && lines[0].size() == 5) {
    known.delimiter = hints.delimiter.value_or(lines[0].back());
    known.skipped_lines = hints.skipped_lines.value_or(1);
  }
  std::vector<Reading> readings;
  for (const char delimiter : known.delimiter ? std::string{*known.delimiter} : std::string(kDelimiters))
    readings.push_back(read_with(lines, delimiter, known));
  std::ranges::stable_sort(readings, std::greater{}, &Reading::rank);
  const Reading& best = readings.front();
  CsvHeader header{best.header.line, best.delimiter, best.header.cells,
                   readings.size() > 1 && best.header.filled() > 1 && readings[1].rank() == best.rank(),
                   std::ranges::any_of(lines.subspan(std::min(best.header.next_line, lines.size())),
                                       [](const std::string& line) { return !line.empty(); })};
  const auto is_spaced = [](const Record& record) {
    return record.spaced_delimiters > 0 && record.spaced_delimiters + 1 == record.cells.size();
  };
  header.spaced = !known.delimiter && is_spaced(best.header) &&
                  is_spaced(record_at(lines, best.header.next_line, best.delimiter, known.quote));
  while (!header.names.empty() && header.names.back().empty()) header.names.pop_back();
  return header;
}

}  // namespace driftd::files
