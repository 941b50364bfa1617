#pragma once

#include <memory>

#include "connectors/sql/dialect.h"

namespace driftd::trino {

[[nodiscard]] std::shared_ptr<const Dialect> make_dialect();

}  // namespace driftd::trino
