#pragma once

#include <fmt/format.h>

#include <concepts>
#include <string>
#include <string_view>

namespace driftd {

// As in "1 row" and "1000 rows".
[[nodiscard]] std::string plural(std::integral auto count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace driftd
