#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "connectors/sql/dialect.h"

namespace driftd::snowflake {

// A float is delivered as this and then its 64 bits as a number, since the API's own text has about ten digits.
inline constexpr std::string_view kFloatBits = "bits:";

[[nodiscard]] std::shared_ptr<const Dialect> make_dialect();

// A text constant.
[[nodiscard]] std::string literal(std::string_view text);

}  // namespace driftd::snowflake
