#include "config/duration.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "config/text.h"

namespace driftd {

std::optional<Duration> parse_duration(std::string_view text) {
  using namespace std::chrono_literals;
  static constexpr std::pair<std::string_view, Duration> units[] = {{"ms", 1ms}, {"s", 1s},  {"m", 1min},
                                                                    {"h", 1h},   {"d", 24h}, {"", 1s}};
  text = config::trimmed(text);
  const auto& [suffix, unit] = *std::ranges::find_if(units, [&](const auto& u) { return text.ends_with(u.first); });
  const auto amount = config::parse_decimal(text.substr(0, text.size() - suffix.size()));
  if (!amount || *amount < 0 || *amount * unit > std::chrono::years(100)) return std::nullopt;
  return std::chrono::round<Duration>(*amount * unit);
}

}  // namespace driftd
