#pragma once

#include <string>
#include <vector>

#include "config/location.h"
#include "daemon/report/exit_code.h"
#include "daemon/report/format.h"

namespace driftd {

// Each item of a list is one rule. Columns are separated by commas.
struct ValidateArguments {
  std::string rules_file;
  std::string min_rows;
  std::string max_rows;
  std::vector<std::string> not_null;
  std::vector<std::string> unique;
  std::vector<std::string> column_exists;
  std::vector<std::string> min;  // COLUMN=VALUE
  std::vector<std::string> max;
  std::vector<std::string> count_where;  // No row may meet the condition.
  std::string where;
  Format format = Format::text;  // Any but HTML.
};

// Prints the outcome of each rule. Throws Error when there is no verdict.
[[nodiscard]] ExitCode validate_table(const Location& location, const ValidateArguments& arguments);

}  // namespace driftd
