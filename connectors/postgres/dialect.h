#pragma once

#include <memory>
#include <string>

#include "connectors/sql/dialect.h"

namespace driftd::postgres {

// `version` as in server_version_num, and `utf8` for the database's encoding.
[[nodiscard]] std::shared_ptr<const Dialect> make_dialect(int version, bool utf8);

// A text constant, whatever standard_conforming_strings says.
[[nodiscard]] std::string literal(std::string_view text);

}  // namespace driftd::postgres
