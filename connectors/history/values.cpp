#include "connectors/history/values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <iterator>

#include "core/error.h"

namespace driftd::history {

std::int64_t number_of(const std::optional<std::string>& value) {
  std::int64_t number = 0;
  if (!value || std::from_chars(value->data(), value->data() + value->size(), number).ec != std::errc()) {
    throw Error(ErrorKind::schema, "the history is damaged: a number is missing");
  }
  return number;
}

std::optional<Instant> time_of(const std::optional<std::string>& value) {
  if (!value) return std::nullopt;
  return Instant(Duration(number_of(value)));
}

std::string bind_list(Params& params, Params values, std::string_view separator) {
  std::vector<std::string> positions;
  for (Param& value : values) {
    params.push_back(std::move(value));
    positions.push_back(fmt::format("${}", params.size()));
  }
  return fmt::to_string(fmt::join(positions, separator));
}

Rows execute_for_each(const Execute& execute, std::string_view sql, const Params& params, const Params& values,
                      std::string_view separator) {
  constexpr std::ptrdiff_t kValuesPerStatement = 500;
  Rows rows;
  for (auto first = values.begin(); first != values.end();) {
    const auto last = std::ranges::next(first, kValuesPerStatement, values.end());
    Params bound = params;
    const std::string list = bind_list(bound, Params(first, last), separator);
    std::ranges::move(execute(fmt::format(fmt::runtime(sql), list), bound), std::back_inserter(rows));
    first = last;
  }
  return rows;
}

void insert_rows(const Execute& execute, std::string_view table_and_columns, std::vector<Params> rows,
                 std::string_view on_conflict) {
  constexpr std::size_t kRowsPerStatement = 100;
  for (auto row = rows.begin(); row != rows.end();) {
    Params params;
    std::vector<std::string> tuples;
    while (row != rows.end() && tuples.size() < kRowsPerStatement)
      tuples.push_back(bind_list(params, std::move(*row++)));
    execute(fmt::format("INSERT INTO {} VALUES ({}) {}", table_and_columns, fmt::join(tuples, "), ("), on_conflict),
            params);
  }
}

}  // namespace driftd::history
