#pragma once

#include <string>

#include "config/location.h"
#include "daemon/report/exit_code.h"
#include "daemon/report/format.h"

namespace driftd {

struct QueryArguments {
  std::string sql;
  Format format = Format::text;  // Any but HTML.
};

// Prints the rows of one SELECT as they arrive. Throws Error.
[[nodiscard]] ExitCode run_query(const Location& location, const QueryArguments& arguments);

}  // namespace driftd
