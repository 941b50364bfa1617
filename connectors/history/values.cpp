#include "connectors/history/values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>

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

std::string bind_list(Params& params, Params values) {
  std::vector<std::size_t> positions;
  for (Param& value : values) {
    params.push_back(std::move(value));
    positions.push_back(params.size());
  }
  return fmt::format("${}", fmt::join(positions, ", $"));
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
