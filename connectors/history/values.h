#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/history/database.h"
#include "core/clock.h"

namespace driftd::history {

[[nodiscard]] inline std::int64_t micros(Instant time) { return time.time_since_epoch().count(); }

// Throws Error when the value is not an integer.
[[nodiscard]] std::int64_t number_of(const std::optional<std::string>& value);
[[nodiscard]] std::optional<Instant> time_of(const std::optional<std::string>& value);

// Appends `values` to `params`, and returns their placeholders, as in "$3, $4".
[[nodiscard]] std::string bind_list(Params& params, Params values, std::string_view separator = ", ");

// Runs `sql` for some of `values` at a time, with their placeholders for its {}, and returns all the rows.
Rows execute_for_each(const Execute& execute, std::string_view sql, const Params& params, const Params& values,
                      std::string_view separator = ", ");

// Runs `INSERT INTO table_and_columns VALUES ... on_conflict` with many rows to a statement.
void insert_rows(const Execute& execute, std::string_view table_and_columns, std::vector<Params> rows,
                 std::string_view on_conflict = {});

}  // namespace driftd::history
