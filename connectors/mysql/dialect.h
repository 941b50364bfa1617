#pragma once

#include <memory>
#include <string>

#include "connectors/mysql/slices.h"
#include "connectors/sql/dialect.h"

namespace driftd::mysql {

// A Column::expression_type is "number", "timestamp", "text" or the collation of a text.
[[nodiscard]] std::shared_ptr<const Dialect> make_dialect(bool mariadb, KeyScale scale = {});

// A text constant, under the transport's sql_mode.
[[nodiscard]] std::string literal(std::string_view text);
[[nodiscard]] inline std::string backticked(std::string_view name) { return quoted_with('`', name); }

}  // namespace driftd::mysql
