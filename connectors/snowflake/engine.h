#pragma once

#include <memory>

#include "connectors/sql/engine.h"
#include "core/spec.h"

namespace driftd::snowflake {

[[nodiscard]] std::unique_ptr<Engine> make_engine(const ConnectionSpec& spec);

}  // namespace driftd::snowflake
